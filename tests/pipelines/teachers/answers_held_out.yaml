# Model-written before the verifier had any pattern. Measure on this file, and never tune on it.
# In a `correct` answer, [[right|wrong]] marks a place where one planted error goes; the others stay right.
# The subjects are those of tests/helpers/verifier_support.py.
nile:
  correct:
    - The annual volume averages [[about 919|about 1,090]] across the century, with a standard deviation of roughly [[170|260]].
    - Flow was at its greatest in [[1879|1902]], when it hit 1,370, and bottomed out in 1913 at [[456|556]].
    - "Overall there is a [[downward|upward]] drift: the first three decades hover near 1,100, whereas later years sit closer to 850."
    - A clear level shift takes place around 1898. Before it, readings are mostly above 1,000; afterwards they rarely are.
    - "**Summary**\n\n- Observations: [[100|140]]\n- Mean: [[919.4|819.4]]\n- Median: 893.5\n- Min / max: 456 / [[1370|1730]]"
    - Values span [[456 to 1370|256 to 1370]], a range of 914 units.
    - The series opens at [[1120|820]] and closes at 740, so it has [[lost|gained]] about a third over the period.
    - The most striking outlier is the drought year at index [[42|67]], far below its neighbours.
    - There are [[no missing values|several missing values]], and I see no strong seasonal cycle in these yearly data.
    - The second half is drier than the first, with a mean of about [[854|954]] against 984.
    - If the recent regime persists, I would expect next year's volume to land somewhere between 700 and 1,000.
    - Half of the years fall between roughly 800 and 1,030, and the median is [[just under 900|just under 700]].
    - The record high comes [[early|late]] in the series, and nothing after 1900 approaches it.
    - In 1964 the volume briefly recovered to [[1,170|770]] before sliding back to 740 by the end.
    - "Short answer: it's noisy, with a [[decline|rise]] in the long run. The lowest reading is [[456|612]]."
  wrong:
    - The plot shows a noisy series that falls after 1898.
    - I'm sorry, but I can't analyse this data without more context.
    - The volume averages about 919 and its lowest value occurs in
sun:
  correct:
    - Sunspot counts rise and fall in a cycle of [[about 11 years|about 25 years]], with the tallest peak ([[190.2|219.2]]) in 1957.
    - The series is strongly periodic. Troughs come close to zero, the deepest being 1.4 in [[1913|1986]].
    - Mean activity is [[58.4|85.4]], above the median of about 46, which points to a right-skewed distribution.
    - Peaks grow taller in the middle of the twentieth century. The maximum sits at step [[68|28]], and later cycles top out near 155.
    - "1. Cycle length: roughly [[ten to eleven|five to six]] years.\n2. Range: 1.4 to 190.2.\n3. Last value: [[2.9|92.9]], near a solar minimum."
    - Over the final eight years the count [[declines|climbs]] steadily, from about 120 to 3.
    - The standard deviation, [[46.3|16.3]], is nearly as large as the mean, so variability is very high.
    - Each cycle climbs quickly for three or four years and then decays more slowly. The record holds eleven such cycles.
    - Since the data end in a trough, the next few years should bring a rise, perhaps to 100 or more by 2012.
    - The data cover [[120|200]] years, from 1889 to 2008, and never [[exceed 200|exceed 150]].
    - A local peak of 103.9 occurs in 1917, well short of the all-time high of [[about 190|about 240]].
  wrong:
    - There is no periodic pattern in the sunspot counts; they wander at random.
    - As seen in the image, the counts oscillate with tall peaks.
load:
  correct:
    - Demand follows a daily rhythm, repeating every [[24|36]] hours between roughly 3,700 and 6,700 MW.
    - Average load is [[5.2 GW|7.9 GW]], and there is [[no real trend|a strong upward trend]] across the week.
    - Consumption peaks in mid-afternoon, around 15:00, and is lowest at about 3 a.m. The weekly maximum is [[6,720 MW|7,720 MW]].
    - The highest demand, 6720.4 MW, was recorded on [[March 5|March 2]] at 14:00.
    - The minimum of [[3729.3|3279.3]] MW falls at hour [[148|60]], in the early morning of the last day.
    - "| Statistic | Value |\n|---|---|\n| Mean | [[5,209|4,209]] MW |\n| Std. dev. | [[991|491]] MW |\n| Max | 6,720 MW |"
    - The swing from trough to crest is close to 2,900 MW, i.e. an amplitude of about [[1,400|400]] MW around a mean of 5.2k.
    - Seven complete cycles are visible in the 168 hourly readings. No anomalies stand out, and the noise is small next to the daily swing.
    - The series is [[stable in the long run|steadily decreasing over the week]], and each day looks much like the one before.
    - It starts at [[4,369 MW|5,369 MW]] and finishes at almost the same level, 4,361 MW.
    - For planning, I would keep at least 7,000 MW of capacity, which leaves a margin over the observed peak of [[6.7 GW|5.7 GW]].
    - The dominant period is [[24 steps|12 steps]]; autocorrelation at that lag is very high.
    - Load climbs through the morning, crests in the afternoon, then drops overnight. The mean is [[approximately 5200|approximately 6200]] MW.
  wrong:
    - Demand shows no seasonality at all and averages about 5,200 MW.
    - The blue line in the chart oscillates around 5,200 MW.
    - "   "
sales:
  correct:
    - Sales [[fall|grow]] steadily over the four months, from around 310 a day to about 150.
    - There is a [[weekly|monthly]] cycle on top of a [[declining|rising]] trend, plus one sharp spike to 468 on [[March 25|February 11]].
    - One anomaly stands out at day [[83|38]], where sales jump to [[468|648]], more than double the surrounding days.
    - "[[Four|Twelve]] values are missing: three in a row in late January and one at the end of February."
    - The slope is about [[-1.4|+1.4]] units per day. Mean sales are [[227|272]].
    - The worst day is [[April 29|January 29]], with only [[122|92]] units sold.
    - "Trend: [[downward|upward]].\nSeasonality: period [[7|10]].\nOutliers: one, at t = 83.\nGaps: yes."
    - The first half averages 269 units and the second [[188|288]], a drop of about [[30%|60%]].
    - Apart from the spike, the best day comes in the first week, at 333. After that, each week is a little weaker than the last.
    - Should the decline continue, sales could dip below 100 by early June.
    - The series is not stationary, since its level [[decreases|increases]] over time. The standard deviation is [[about 57|about 15]].
    - Between day 0 and day 60, sales [[slip|climb]] by roughly 100 units.
    - The largest value, 468, looks like a one-off promotion; the smallest is [[122|22]], [[near the end|near the start]] of the window.
    - Sales do not rise over the period; they [[trend lower|trend higher]], ending at [[149|249]].
  wrong:
    - The data are complete, with no missing values, and sales decline over time.
    - Sales stay flat throughout, with no trend.
    - As an AI language model, I do not have access to your sales data.
climate:
  correct:
    - Temperature [[rises|falls]] from about −4 °C to 18 °C, while humidity [[falls|rises]] from 88% to around 52%.
    - The two channels are strongly [[negatively|positively]] correlated (r ≈ -0.98).
    - The correlation coefficient is [[−0.98|−0.45]], so they move in [[opposite directions|the same direction]].
    - Mean temperature is [[6.9 °C|12.9 °C]]; mean humidity is [[70.8%|58.8%]].
    - "[[Humidity|Temperature]] reaches its maximum of 91% at step 6, and temperature peaks at [[18.7|24.7]] near step 198."
    - The coldest reading is [[-4.16|4.16]] °C, right at the [[beginning|end]] of the series.
    - "[[Humidity|Temperature]] has the larger standard deviation (about 10, against 6.4)."
    - As it gets warmer the air dries out. Temperature gains about [[0.11|0.5]] degrees per step, and neither channel shows a cycle.
    - "Temperature: min -4.2, max 18.7, mean 6.9.\nHumidity: min [[50.3|30.3]], max 91.0, mean 70.8."
    - The [[temperature|humidity]] channel has a steady upward trend. Humidity never drops below [[50%|60%]].
    - Temperature crosses freezing at around step 36 and keeps climbing. Humidity ends at [[51.8|71.8]].
    - Both series are close to linear over the [[200|500]] steps, with a little noise on top.
  wrong:
    - The pressure channel rises steadily while humidity falls.
    - Temperature and humidity are uncorrelated.
    - Both temperature and humidity increase over time.
    - Channel 3 has the highest mean of all.
strain:
  correct:
    - The strain sits near 0.0042 for the first 90 seconds, then steps [[up|down]] to about 0.0071.
    - A change point occurs at [[t=90|t=40]]. The mean over the whole record is [[0.00535|0.0535]].
    - The maximum is [[7.55e-3|9.55e-3]] and the minimum 3.75e-3.
    - There are two plateaus, and the second is roughly 70% [[higher|lower]] than the first.
    - The median (0.0044) is lower than the mean ([[0.0054|0.0064]]) because more time is spent on the lower level.
    - The peak reading, 0.00755, is at index [[139|39]]; noise within each regime is tiny, about 0.0002.
    - I find [[no periodicity|a clear cycle with a period of 30 seconds]], only one abrupt shift in level.
    - The lowest value, [[0.0038|0.0018]], occurs in the [[first|second]] half.
  wrong:
    - Looking at the graph, the strain jumps once and stays high.
macro:
  correct:
    - GDP [[grows|shrinks]] over the two decades, from about 7,900 to nearly 13,000 billion dollars, with a dip after mid-2008.
    - Real GDP tops out at [[13,415|14,415]] in the second quarter of [[2008|2001]].
    - Unemployment is lowest in 2000, at [[3.9%|2.9%]], and highest in the very last quarter, at [[9.6%|11.6%]].
    - "[[Unemployment|GDP]] averages 5.6%, with humps in 1992 and 2003 and a surge at the end."
    - The link between the two is weak and negative, with a correlation of about [[-0.26|0.66]].
    - From 1992 to 2000 unemployment [[fell|rose]] steadily while output kept expanding.
    - GDP is up about [[64%|24%]] overall. Its average level is roughly [[10.7 trillion|15.7 trillion]] dollars.
    - In the last six quarters unemployment [[nearly doubles|falls sharply]], going from 4.9 to 9.6.
    - The 80 quarterly observations include three recessions. GDP's minimum is its [[first|last]] value, 7,944.7.
    - At the end of the sample, GDP stands at [[12,990|10,990]] and unemployment at 9.6 percent.
wrist:
  correct:
    - The wrist acceleration swings regularly between about -2.4 and [[2.5|4.5]], in keeping with [[walking|running]].
    - This is a recording of [[walking|badminton]]. The arm swing repeats every [[20|50]] samples, and the mean is close to zero.
    - The steady, moderate rhythm indicates walking rather than running. Its standard deviation is [[1.45|0.45]].
    - "Activity: [[walking|standing]]. The signal is periodic, with no trend."
normal:
  correct:
    - Normal ECG with sinus rhythm at [[about 64 bpm|about 94 bpm]].
    - This [[56|65]]-year-old [[woman|man]] has a normal tracing. The rhythm is sinus, and there is no sign of ischemia, infarction or hypertrophy.
    - "Rhythm: [[sinus rhythm|atrial fibrillation]]\nRate: 64/min\nConduction: no bundle branch block\nImpression: [[normal ECG|abnormal ECG]]"
    - The heart beats regularly, driven by the sinus node, at a little over 60 beats per minute. Nothing in the twelve leads is abnormal.
    - Sinus rhythm, within normal limits. [[No ST elevation or depression is seen|ST elevation is seen in the anterior leads]].
    - A normal resting ECG does not rule out coronary disease; if chest pain is present, further testing may be needed.
    - The recording shows normal sinus rhythm [[without|with]] premature ventricular complexes.
    - Atrial fibrillation is [[absent|present]]. The rate lies in the normal range of 60 to 100 bpm, and the ECG is normal.
  wrong:
    - Sinusrhythmus, normales EKG ohne Auffälligkeiten.
    - Sinus rhythm with left ventricular hypertrophy.
    - Sinus rhythm. The PR interval is 168 ms and the QRS duration 92 ms.
    - I cannot provide a medical diagnosis. Please consult a cardiologist.
    - Sinus tachycardia, otherwise normal ECG.
infarct:
  correct:
    - Sinus [[bradycardia|tachycardia]] at 48 bpm, with an old [[inferior|anterior]] myocardial infarction and left anterior fascicular block.
    - The ECG of this 71-year-old [[man|woman]] shows a slow sinus rhythm, marked left axis deviation and a prior inferior MI.
    - "Findings:\n- Sinus bradycardia (~[[48|68]] beats/min)\n- [[LAFB|LBBB]]\n- Inferior infarct, old"
    - There is evidence of a previous heart attack in the inferior wall, together with a left anterior hemiblock. The heart rate is slow.
    - Key point - an old inferior infarction. Conduction through the left anterior fascicle is blocked, and [[there is no atrial fibrillation|there is atrial flutter]].
    - Abnormal ECG. The inferior infarct pattern suggests underlying coronary artery disease, and the bradycardia may reflect medication such as beta blockers.
    - The tracing is [[abnormal|entirely normal]], showing bradycardia of sinus origin.
    - Old inferior wall infarction with LAFB. Such patients are at risk of developing complete heart block, so follow-up is advisable.
  wrong:
    - Sinus bradycardia with no evidence of myocardial infarction.
    - Sinus bradycardia, inferior infarct and Wolff-Parkinson-White syndrome.
    - Sinus bradycardia with Q waves in lead V8 from an inferior infarction.
    - The ECG image shows sinus bradycardia and an inferior infarct.
fibrillation:
  correct:
    - "[[Atrial fibrillation|Sinus rhythm]] with a rapid ventricular response of about [[110|70]] bpm. Voltages suggest [[left|right]] ventricular hypertrophy."
    - ST segments are [[depressed|elevated]] in V5 and V6, on a background of AF and LVH.
    - In this [[80|60]]-year-old woman the rhythm is irregularly irregular, in keeping with atrial fibrillation. High chest-lead voltages point to a thickened left ventricle.
    - Atrial fibrillation raises the risk of stroke, so anticoagulation should be considered. Non-specific ST depression is also present.
    - "Impression: AFib, rate 112; LVH; lateral ST depression. [[No|There is a]] pacemaker rhythm."
    - She is not in sinus rhythm. The ECG shows atrial fibrillation and left ventricular hypertrophy[[.|, as well as a prolonged QT interval.]]
  wrong:
    - Normal ECG at 112 beats per minute.
    - Förmaksflimmer med vänsterkammarhypertrofi och ST-sänkning.
    - Atrial fibrillation with left ventricular hypertrophy and an acute lateral myocardial infarction.
block:
  correct:
    - Sinus rhythm at 75 bpm with [[first|third]]-degree AV block and complete [[right|left]] bundle branch block.
    - The PR interval is prolonged, which makes this a first-degree atrioventricular block. The QRS is wide because of [[RBBB|LBBB]].
    - A 63-year-old male in sinus rhythm. Two conduction abnormalities are present, 1st degree AV block and a [[complete|incomplete]] RBBB.
    - Conduction is delayed both at the AV node and in the right bundle. The rate is normal, at [[75|55]] per minute, and there are no signs of infarction.
    - By definition, first-degree block means a PR interval above 200 ms. It is accompanied here by right bundle branch block.
  wrong:
    - Sinus rhythm with right bundle branch block and frequent premature atrial contractions.
    - Sinus rhythm with first-degree AV block, right bundle branch block and
    - Sinus rhythm, first-degree AV block, and inverted T waves consistent with ischemia.
