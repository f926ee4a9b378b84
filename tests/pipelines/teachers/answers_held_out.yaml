# Model-written by the verifier's author. Measure on this file, and never tune on it.
# The notation is that of answers_tuning.yaml.
nile:
  correct:
    - "These are 100 yearly measurements of river volume. They centre on about [[920|1,150]] and reach from 456 up to [[1,370|1,590]]. The level is clearly [[lower|higher]] in the last seventy years than in the first thirty."
    - "**Highest:** 1,370 ([[1879|1905]])\n**Lowest:** [[456|586]] (1913)\n**Average:** [[919|999]]"
    - "The river lost roughly [[250|600]] units of annual flow around [[1899|1949]] and did not get them back."
    - "If I had to flag one year, it would be [[1913|1963]], when the volume sank to 456."
    - "A straight line through the data slopes [[down|up]], but a step describes it better."
    - "The spread is moderate, with a standard deviation of [[168|278]], and there are [[no|three]] gaps."
    - "The series begins above 1,100 and finishes near [[740|1,150]]."
    - "I would expect values of about 850 in the coming years, give or take 250."
  wrong:
    - "Flow picks up steadily after 1900."
    - "The volume follows a dependable seven-year cycle."
    - "You can see in the chart that the early years are higher."
    - "I'm not able to analyse that for you."
    - "Overall, the volume declined, and the lowest value came in"
sun:
  correct:
    - "The counts come in waves about [[11|16]] years long. The biggest wave tops out at [[190.2|150.2]] in 1957, and the deepest lull is in [[1913|1927]]."
    - "Averaged over all 120 years, the count is [[58.4|74.8]], with a median of [[46.5|26.5]]."
    - "In the final years, activity [[winds down|ramps up]], reaching 2.9 in 2008."
    - "Peaks were [[higher|lower]] in the second half of the record than in the first."
    - "The value at step [[68|48]] is the largest in the series."
    - "The cycle is regular enough to time the next maximum, but its height could be anywhere from 70 to 170."
  wrong:
    - "The series has no cyclic component."
    - "Twenty observations are missing."
    - "The photo shows a repeating wave."
load:
  correct:
    - "Demand traces the same arc every [[24|20]] hours: down to roughly [[3,800|2,800]] MW before dawn, and up to roughly 6,600 MW in the [[afternoon|late evening]]."
    - "- Mean: [[5,209|5,902]] MW\n- Max: 6,720 MW at step [[110|130]]\n- Min: 3,729 MW at step 148\n- Trend: [[none|upward]]"
    - "The highest load of the week came on [[Friday|Monday]], at 6,720.4 MW."
    - "The standard deviation of [[991|491]] MW is almost entirely due to the daily cycle."
    - "There are [[168|240]] readings and nothing out of the ordinary among them."
    - "Load is far [[higher|lower]] at 3 PM than at 3 AM."
    - "Repeating yesterday's values would be a very good forecast."
  wrong:
    - "Demand tapers steadily as the week progresses."
    - "A sharp outlier appears at step 30."
    - "The temperature series peaks at noon."
    - "Demand has a daily cycle, with peaks of about 6,600 MW and troughs of"
sales:
  correct:
    - "Sales are in [[decline|an upswing]]: about 310 a day at first, and about [[145|260]] by the end. There is also a [[weekly|monthly]] rhythm."
    - "The standout is 468 on [[25 March|14 April]], which is more than double the days around it."
    - "[[Four|Eleven]] values are missing, and the remaining ones have a mean of [[227|287]]."
    - "The low point, [[122|172]], arrives on day [[118|78]]."
    - "Each week sales [[slip|gain]] by roughly 10 units."
    - "January was the [[best|worst]] month."
    - "I'd remove the spike, interpolate the gaps and fit a trend with weekday effects."
    - "The last observation is [[149|219]], less than half of the first."
  wrong:
    - "There are no anomalies to report."
    - "Sales have stayed level since January."
    - "Please send the data again, as I can't find it."
climate:
  correct:
    - "Temperature [[rises|falls]] from about −4 °C to about 18 °C, and humidity [[falls|rises]] from about 88% to about 52%. Their correlation is [[−0.98|−0.38]]."
    - "The mean of [[humidity|temperature]] is 70.8, and its standard deviation is about [[10|20]]."
    - "The maximum temperature, [[18.69|23.69]] °C, comes at step [[198|128]]."
    - "When it is warmer, the air is [[drier|wetter]]."
    - "Humidity is at its highest near the [[start|end]] of the window."
    - "Both channels are close to straight lines, with a little noise and [[no|a clear]] cycle."
    - "[[Temperature|Humidity]] dips to −4.16 at step 2."
  wrong:
    - "The two channels rise together."
    - "Pressure averages 1,012."
    - "The green curve climbs while the other one drops."
strain:
  correct:
    - "The strain is steady near [[0.0042|0.0022]], jumps at step [[90|60]], and is then steady near 0.0071."
    - "The jump is [[upward|downward]] and measures about [[0.0029|0.0059]]."
    - "The largest reading, 0.00755, is taken at step [[139|99]]."
    - "There are [[150|90]] samples, one a second, with a mean of [[0.00535|0.00735]]."
  wrong:
    - "The level is the same from beginning to end."
    - "The strain falls over the course of the recording."
macro:
  correct:
    - "GDP [[climbs|slides]] from 7,945 to a peak of [[13,415|14,815]] in 2008. Unemployment is lowest in [[2000|1994]] and highest at the very end."
    - "Unemployment averages [[5.6|4.1]]% and finishes at [[9.6|7.6]]%."
    - "The two are only weakly correlated ([[−0.26|0.66]])."
    - "During 2009 unemployment kept [[rising|falling]]."
    - "[[GDP|Unemployment]] has its minimum in the first quarter of the data."
    - "The recession at the end is the main break in an otherwise smooth expansion."
  wrong:
    - "Unemployment peaks in 1998."
    - "GDP shows no trend."
    - "Inflation falls from 5% to 2%."
wrist:
  correct:
    - "An even oscillation with a period of [[20|30]] steps and peaks near [[2|5]], which fits [[walking|running]]."
    - "The minimum is [[−2.41|−4.21]], and the mean is about zero."
  wrong:
    - "The acceleration trends downward."
normal:
  correct:
    - "Normal ECG: sinus rhythm at [[64|98]] bpm in a [[56|66]]-year-old [[woman|man]], without ST or T-wave changes."
    - "Her heart is beating at a normal pace and in a normal rhythm, and the tracing shows no signs of damage."
  wrong:
    - "Sinus rhythm with a right bundle branch block."
    - "There are signs of lateral ischaemia."
    - "Sinus rhythm with frequent ventricular ectopics."
    - "I cannot offer a medical opinion."
infarct:
  correct:
    - "Sinus [[bradycardia|tachycardia]], 48 bpm. Left anterior fascicular block. Old [[inferior|anterior]] myocardial infarction."
    - "The slow rate of [[48|78]] beats per minute and the old infarct are the main points. The axis is deviated to the [[left|right]]."
  wrong:
    - "Sinus bradycardia with first-degree AV block and an inferior infarct."
    - "The ECG is within normal limits."
fibrillation:
  correct:
    - "Atrial [[fibrillation|flutter]] with a ventricular rate of about [[112|142]], left ventricular hypertrophy, and ST depression in V5 and V6."
  wrong:
    - "Atrial fibrillation with a prolonged QT interval."
    - "The attached scan shows atrial fibrillation."
block:
  correct:
    - "Sinus rhythm at [[75|100]] bpm, with first-degree AV block and a complete [[right|left]] bundle branch block."
  wrong:
    - "Sinus rhythm with RBBB and an old inferior infarct."
    - "Sinus rhythm with a first-degree AV block and a"
