# Model-written. The verifier was tuned on these, so they guard against regressions and measure nothing.
# The notation is that of answers_held_out.yaml.
nile:
  correct:
    - |
      ### Overview
      This series records annual river volume over a century (1871–1970). It fluctuates considerably from year to year, with values ranging from **456** to **[[1,370|1,570]]**.

      ### Key features
      - **Level:** The average is around [[919|1,019]], but this hides two distinct regimes.
      - **Change point:** Around [[1899|1945]] the level drops from roughly 1,100 to about 850 and never fully recovers.
      - **Extremes:** The wettest year is 1879 (1,370); the driest is 1913 ([[456|856]]).
      - **Seasonality:** None, as expected for annual data.
    - Yes, there is a trend, though it's better described as a step than a slope. Early values cluster around 1,100, and later ones around 850, so the net change is [[negative|positive]].
    - A typical year brings about 900 units. Roughly two thirds of the observations lie within one standard deviation (±[[168|368]]) of the mean.
    - The value of 456 at step [[42|12]] lies about 2.7 standard deviations below the mean, making it the only clear outlier.
    - An ARIMA(1,1,1) or a local level model would be a sensible start. With only 100 points, keep the model simple and hold out the last 10 to 20 years for testing.
    - The first 28 years have a mean of approximately [[1,098|898]], compared with 850 for the remaining 72.
    - It reaches a high of [[1370|1290]] in 1879 and a low of 456 in [[1913|1931]].
    - The coefficient of variation is about 18%, which indicates moderate variability. Year-to-year changes of 200 or more are common.
    - Lag-1 autocorrelation is about [[0.5|0.9]], so wet years tend to follow wet years.
    - Flows were generally [[higher|lower]] in the first half than in the second half.
    - The series has a mean value of μ = [[919.35|991.35]] and σ = 168.4.
    - Volume [[decreased|increased]] from 1,120 in 1871 to [[740|940]] in 1970.
    - It's a bumpy line that starts fairly high, slips to a lower level about a quarter of the way in, and stays there.
    - The maximum (1370) and minimum (456) are 914 apart and occur at steps 8 and 42, respectively.
    - "Q1 = 798.5, median = [[893.5|983.5]], Q3 = 1032.5, giving an IQR of [[234|434]]."
    - There is no sustained upward trend. The data show a [[mild decline|mild increase]] overall.
    - In the 1880s the volume was typically above 950, whereas in the 1910s it fell as low as [[456|256]].
    - The final reading, [[740|1,040]], is well below the long-term average.
    - The biggest value in the record is [[1370|1480]].
    - Readings bottom out at [[456|390]] in year [[43|73]].
    - You get an average of [[919.35|949.35]] if you add everything up and divide by 100.
    - The data's mean works out to roughly [[920|1,020]].
    - No reading is higher than [[1,370|1,200]].
    - Its high point, [[1370|1260]], comes at the [[ninth|thirtieth]] observation.
    - The series tends to [[decline|increase]].
    - The long-run direction is [[down|up]].
    - The volume hit its all-time low in [[1913|1953]].
    - "Max = [[1370|1300]] (idx 8); min = 456 (idx [[42|24]]); mean ≈ 919; sd ≈ [[169|119]]."
    - At index 10 the value is [[995|1,195]].
    - The values have a standard deviation of [[168.38|186.38]] and a variance of about [[28,350|18,350]].
    - The middle of the distribution sits near [[900|1,200]].
    - Flow is [[lower|higher]] at the end than at the start.
    - The last value, [[740|840]], is [[below|above]] the mean.
    - The gap between the highest and lowest readings is [[914|714]].
    - The series is [[100|120]] points long.
    - The mean volume over the whole period was around [[nine hundred|twelve hundred]].
    - Volume has been on a [[downward|upward]] path, though with lots of noise.
    - The maximum occurs [[before|after]] the minimum.
    - The peak value of [[1,370|1,170]] is reached in the [[first|last]] decade.
    - A linear fit gives a [[negative|positive]] slope of about 2.7 per year.
    - Across the hundred years the river has [[shed|added]] roughly a quarter of its flow.
    - Starting from 1120, the volume has [[fallen|risen]] to 740.
    - The volume stands at [[1,120|920]] in the opening year.
    - It is [[declining|climbing]] in the long run, although the first decades are fairly flat.
    - The driest year on record, [[1913|1925]], saw only 456.
    - The record is complete, with [[no gaps|a few gaps]].
    - The outlier in [[1913|1936]] is far lower than the years around it.
    - Nothing exceeds [[1,400|1,100]], and nothing is below 450.
    - A quarter of the years lie below [[800|600]].
    - The median of [[893.5|793.5]] is slightly under the mean.
    - After 1900 the volume mostly stays between 700 and 1,050.
    - In 1916 it rebounded to [[1,120|820]] before easing again.
    - The highest flows come [[at the start|at the end]] of the record.
    - The spread is moderate (SD [[168|268]]).
    - Volume is [[down|up]] by about a third since the start.
    - The later years are [[lower|higher]] than the earlier ones.
    - "Across these 100 years the river carried [[919|1,150]] on average, give or take about [[168|60]]."
    - "The wettest year on record here is [[1879|1931]]; the driest is [[1913|1885]]."
    - "Flow has [[dropped|increased]] over time, from a first-half mean near [[984|1,240]] to roughly 854 later on."
    - "Its lowest point, [[456|310]], is only a third of the [[1,370|1,900]] peak."
    - "By the final year the volume stands at [[740|1,040]], which is [[below|above]] the long-run mean."
    - "Year-to-year swings are large, so a single dry year says little about the next."
  wrong:
    - The series shows a clear 12-year cycle.
    - The volume never falls below 600.
    - The series peaks at the very end.
    - From the graph it is clear that the volume declines.
    - The measured facts say the mean is 919.
sun:
  correct:
    - |
      The series is dominated by a recurring cycle:
      1. **Period** – peaks arrive about every [[10–11|20–22]] years (1893, 1905, 1917, 1928, 1937, 1947, 1957, ...).
      2. **Amplitude** – varies widely, from about 60 in the weakest cycle to 190 in the strongest.
      3. **Shape** – asymmetric: a fast rise is followed by a slower decline.
    - The minimum of 1.4 occurs at step [[24|54]] (1913) and the maximum of 190.2 at step 68 ([[1957|1979]]).
    - It behaves like a heartbeat that repeats roughly once a decade. Quiet years have fewer than 10 spots, busy ones can exceed 150.
    - The distribution is [[right|left]]-skewed, with the mean (58.4) [[above|below]] the median (46.5).
    - An AR(2) model captures the quasi-periodic behaviour; a square-root transform would stabilise the variance, which increases with the level.
    - Activity was greatest in the [[1950s|1900s]], and the cycles since have peaked between 105 and 160.
    - The dominant cycle length is approximately [[10.5|16]] years.
    - It has no missing values and no isolated outliers; even the record of 190.2 is part of a smooth cycle.
    - The count jumps from 38 in 1955 to [[141.7|91.7]] in 1956, the largest one-year increase.
    - After the peak in 2000 (119.6), the numbers decline every year to reach 2.9 in 2008.
    - I expect a new upswing, reaching a maximum of about 100 to 120 around 2012.
    - The solar cycle, about [[11|17]] years long, dominates.
    - The tallest of the peaks is [[190.2|160.2]], in 1957.
    - The deepest trough, [[1.4|11.4]], came in 1913.
    - The weakest year was [[1913|1944]], with a count of 1.4.
    - In the last five years the count [[fell|rose]] from 40 to 3.
    - Over the last six years activity [[fades|builds]] steadily.
    - The cycles are taller in the [[second|first]] half, where the mean is 71.
    - Counts stay under [[200|140]] throughout.
    - The series ends near a minimum, at [[2.9|29]].
    - The all-time peak of about [[190|150]] dwarfs the early cycles.
    - The most recent reading is [[2.9|42.9]].
    - The data run from [[1889|1850]] to 2008.
    - "You can see a repeating rhythm with a period of roughly [[eleven|twenty]] years."
    - "The strongest cycle crested at [[190|260]] in [[1957|1917]]."
    - "Activity averages around [[58|98]] sunspots, and the quietest year dips to [[1.4|14.0]]."
    - "The record ends in [[2008|1988]] near a solar minimum, with a last value of [[2.9|92]]."
    - "Key facts: mean [[58.37|68.37]]; standard deviation [[46.33|26.33]]; median 46.45."
  wrong:
    - The series lacks any cyclical behaviour.
    - Sunspot numbers decrease steadily over time.
load:
  correct:
    - |
      **Pattern:** strong [[24|48]]-hour seasonality.
      **Trend:** none.
      **Range:** 3,729–[[6,720|6,270]] MW.
      **Mean:** ~[[5,209|5,909]] MW.
    - Every day, demand rises from a night-time low of about 3,800 MW to an afternoon high of roughly [[6,600|8,600]] MW and then falls back.
    - The series spans [[one week|one month]] (168 hourly observations) and oscillates around [[5,200|6,500]] MW.
    - The signal is almost a perfect sine wave. Its peak-to-peak swing is about [[2,900|1,500]] MW, and deviations from the cycle stay within about 200 MW.
    - The next 24 hours should mirror the last, with a trough near 3,800 MW at 03:00 and a peak near 6,600 MW at 15:00.
    - The highest value is 6720.4 at 2021-03-05 14:00, and the lowest is 3729.3 at [[2021-03-07 04:00|2021-03-03 04:00]].
    - A seasonal naive forecast with a lag of 24 or SARIMA with s=24 would work well. There is too little data to assess weekly seasonality.
    - Variability does not change over time, and there is no upward or downward trend.
    - Peaks recur at intervals of [[24|17]] steps, e.g. at steps 15, 39, 63 and 87.
    - Demand is [[4368.8|4638.8]] MW at step 0 and [[4361.0|4631.0]] MW at step 167.
    - On average the grid draws some [[5.2|4.2]] thousand megawatts.
    - This is what you would expect of electricity use, which increases when people are awake and decreases while they sleep.
    - The series consists of [[168|336]] data points.
    - The pattern repeats once every [[24|30]] samples.
    - There's a [[24|20]]-step seasonal period.
    - Load maxes out at [[6720|7020]] MW and never dips under 3,700 MW.
    - The lowest demand is [[3,729|3,929]] MW, seen on the [[last|first]] day.
    - The signal cycles [[daily|every two days]].
    - It completes [[seven|twelve]] full cycles.
    - Demand peaks [[in the afternoon|at around 4 am]] each day.
    - Demand [[has no overall trend|grows over time]], and it averages 5.21 GW.
    - Each cycle lasts [[a day|about 16 hours]].
    - The series fluctuates between about [[3,700 and 6,700|4,700 and 5,700]] MW.
    - The mean load is [[5208.6|5028.6]] MW, the median [[5236.9|5536.9]] MW.
    - The cycle repeats every [[24|12]] hours, with a swing of about 2,800 MW.
    - Half the peak-to-trough swing is about [[1,400|700]] MW.
    - The week's highest load was [[6.72|7.72]] GW.
    - The level is [[steady|rising]] from one day to the next.
    - Demand is [[essentially flat|clearly falling]] across the week, once the daily cycle is removed.
    - Keep some reserve above the recorded maximum of [[6,720|6,120]] MW.
    - I would size for 7,000 MW, given the peak of [[6.7|5.9]] GW.
    - Its main period is [[24|8]] samples.
    - The trough of the week, 3,729 MW, is at step [[148|100]].
    - It ends the week at [[4,361|5,361]] MW.
    - "Demand follows a [[24-hour|12-hour]] cycle, swinging between about [[3,700|2,400]] and 6,700 MW."
    - "The week's highest load, [[6,720|7,720]] MW, came on [[5 March|2 March]] in the afternoon."
    - "Average demand is close to [[5.2|6.9]] GW."
    - "The minimum (3729.3 MW) occurs at index [[148|60]], in the small hours."
    - "Apart from the daily swing the level is steady; [[there is no clear trend|there is a strong downward trend]]."
    - "To plan capacity, allow for peaks of nearly [[6,800|9,500]] MW and a standard deviation of [[990|390]] MW."
  wrong:
    - Demand is trending upward.
    - There is a sharp anomaly at step 57.
    - There is a clear level shift at step 80.
    - The series is not periodic.
sales:
  correct:
    - |
      Step 1: Look at the level. Sales start at [[316|416]] and end at 149.
      Step 2: Remove the weekly pattern, which has an amplitude of about [[22|80]] units.
      Step 3: What remains is a nearly linear [[decline|increase]] of about 10 units per week.
      Conclusion: the trend is clearly [[negative|positive]].
    - The spike at step [[83|63]] (2023-03-25) reaches 468, about 275 above its neighbours. It is probably a promotion or a data-entry error.
    - Sales have more than halved, dropping by [[53%|23%]] between the first and the last day.
    - There are [[4|9]] missing observations (steps 20–22 and 57), which should be interpolated before modelling.
    - In January sales averaged about [[293|193]] per day; by April the average had fallen to about 165.
    - Sales peak early in each week and dip towards Friday and Saturday.
    - Excluding the outlier, values range from 122 to 333.
    - The business is selling less and less. Each week it loses around 10 sales a day.
    - A [[7|12]]-day cycle is superimposed on a downward trend.
    - "The lowest point, 122, comes on [[29 April|9 March]]."
    - The standard deviation of [[56.6|36.6]] is inflated by both the trend and the spike.
    - Sales show a persistent [[downtrend|uptrend]] with regular ups and downs.
    - The last 30 days average only [[165|265]] units.
    - Things are going [[downhill|uphill]]; sales at the end are about half of what they were at the start.
    - The outlier of [[468|368]] units appears on day 84.
    - Sales jumped to 468 on [[25 March|25 February]].
    - The mean is [[227.2|247.2]] and the median [[224.5|254.5]].
    - Sales [[dropped|rose]] over the course of the four months.
    - The series exhibits a [[decreasing|increasing]] trend with weekly seasonality.
    - The series shows weekly seasonality and a gradual [[decline|increase]].
    - Sales are strongest in [[January|April]], apart from one spike.
    - It begins around [[320|220]] and finishes near [[150|250]].
    - The minimum, [[122|132]], is at position [[118|18]].
    - A sudden [[upward|downward]] spike occurs at step 83.
    - The highest sales figure was recorded [[in late March|in early January]].
    - On top of the decline there is a [[weekly|fortnightly]] rhythm.
    - Sales have a [[weekly|monthly]] seasonality.
    - From day 10 to day 70 sales [[sink|grow]] by about 90 units.
    - The second half is about [[30|70]]% lower than the first.
    - The mean drops from 269 in the first half to [[188|238]] in the second.
    - Sales lose about [[1.4|4]] units a day.
    - Daily sales change by [[-1.4|1.4]] on average.
    - Sales aren't growing; they are [[shrinking|booming]].
    - The level [[declines|improves]] month after month, so the series is non-stationary.
    - "[[Four|Seven]] days have no data."
    - There is one spike, to [[468|398]], on day 83.
    - The lowest sales come [[towards the end|early on]].
    - "Trend: [[decreasing|increasing]]; cycle: [[7|14]] days; anomaly: day [[83|41]]."
    - Sales fall from over 300 to [[about 150|about 50]].
    - "Sales [[slide steadily|climb steadily]] over the four months, ending at [[149|349]]."
    - "One day stands out, [[25 March|10 February]], when sales jumped to [[468|648]]."
    - "A [[weekly|monthly]] pattern rides on top of the decline."
    - "[[Four|Twelve]] days have no reading. The remaining values average [[227|297]]."
    - "The series begins at [[316|216]] and loses roughly half of that by the end of April."
    - "I would treat the spike at position [[83|38]] as an outlier before fitting a model."
  wrong:
    - No outliers are present in the data.
    - The data has no gaps.
    - There is no discernible trend.
    - Sales remain roughly constant.
    - Sales keep getting higher.
climate:
  correct:
    - |
      | Channel | Mean | Min | Max |
      |---|---|---|---|
      | temperature | [[6.89|9.89]] | -4.16 | 18.69 |
      | humidity | 70.8 | 50.3 | [[91.0|81.0]] |
    - |
      **Temperature**
      - [[Rises|Falls]] steadily, ending at 18.2 °C
      - Mean: [[6.9|70.8]]

      **Humidity**
      - [[Declines|Grows]] almost linearly
      - Standard deviation: about [[10|4]]
    - They are almost mirror images, with a Pearson correlation of [[-0.98|0.98]]. When temperature goes up, humidity goes down.
    - There is a strong [[inverse|positive]] relationship between temperature and humidity, though correlation does not prove causation.
    - "[[Humidity is consistently higher than temperature|Temperature is consistently higher than humidity]], although the units differ."
    - Temperature increases by about [[22|40]] degrees over the window, whereas humidity decreases by around 36 points.
    - The warmest point is at step [[198|98]]. Humidity is lowest at step 197.
    - Temperature is below zero at the start. Its maximum is [[18.69|91.0]].
    - The two series do not move together; they [[diverge|rise together]].
    - We see a [[rising|falling]] temperature and a falling humidity.
    - Humidity peaks at [[91|81]]%, temperature at [[18.7|28.7]] °C.
    - The minimum humidity is [[50.3|-4.16]].
    - Average [[humidity|temperature]] is about 71.
    - "[[Temperature|Humidity]] climbs throughout the recording."
    - As temperature rises, humidity [[falls|rises]].
    - The channels are [[anti-correlated|positively correlated]].
    - "[[Humidity|Temperature]] varies more, covering about 41 points."
    - For temperature, the mean is [[6.9|16.9]] and the maximum 18.7; for humidity, they are 70.8 and 91.
    - The highest [[temperature|humidity]] is recorded at step 198.
    - Temperature starts at [[-3.59|3.59]] °C.
    - Humidity stays above [[50|70]]% the whole time.
    - The air gets [[warmer|colder]] and drier over time.
    - The lowest temperature, [[-4.2|-9.2]] °C, is at the start.
    - The coldest value is [[-4.16|-1.16]].
    - Humidity has the [[greater|smaller]] spread of the two.
    - The two move [[in opposite directions|in the same direction]], with r = -0.98.
    - Temperature goes up by about [[0.11|0.31]] per step.
    - "[[Humidity|Temperature]] tops out at 91."
    - "[[Temperature|Humidity]] has a mean of 6.9."
    - Humidity [[declines|increases]] and temperature rises, both almost linearly.
    - Humidity finishes at [[51.8|61.8]]%.
    - There are [[200|300]] readings in each channel.
    - "Temperature and humidity are strongly [[negatively|positively]] correlated (r = -0.98)."
    - "While [[temperature rises|temperature falls]] from about -4 °C to 18 °C, humidity drifts [[down|up]]."
    - "Humidity tops out at [[91%|99%]] near the start and is lowest, at [[50.3%|35.3%]], near the end."
    - "The mean [[temperature|humidity]] is 6.9, with a maximum of 18.7."
    - "The warmest reading is [[18.69|28.69]] °C, at step [[198|98]]."
  wrong:
    - Wind speed stays around 300 throughout.
    - There is little correlation between the two channels.
    - The two channels move in tandem.
    - The pressure rises steadily along with the temperature.
    - The voltage series has a mean of 70.8.
strain:
  correct:
    - Two phases can be distinguished. From step 0 to 89 the level is about [[0.0042|0.0062]]; from step 90 onward it is about 0.0071.
    - The level [[jumps|drops]] by about [[0.0029|0.029]] at step 90.
    - The series is flat before and after a single jump at around the [[90th|30th]] second.
    - The distribution is bimodal, so the mean of 5.35 × 10^-3 is not a typical value.
    - Its standard deviation is [[0.0014|0.0041]], most of which comes from the shift.
    - Values stay between 0.0037 and [[0.0076|0.0096]].
    - The structural break at index [[90|120]] is the main feature.
    - The mean [[rises|falls]] from about 0.0042 to 0.0071 at step 90.
    - The signal shifts to a [[higher|lower]] level at step 90.
    - The shift happens at step [[90|60]].
    - The level changes abruptly [[about 90 seconds in|about 30 seconds in]].
    - The later plateau is about 70% [[above|below]] the earlier one.
    - After step 90 the strain is [[higher|lower]] than before.
    - The second level is [[higher|lower]] than the first.
    - There's [[no cycle|a cycle of 25 steps]] here, only one step up.
    - The minimum lies in the [[first|last]] third.
    - Its mean is [[0.0054|0.0074]] because of the two levels.
    - It steps [[up|down]] once, at t = 90.
    - "Strain holds near [[0.0042|0.042]] and then steps [[up|down]] to about 0.0071."
    - "The shift happens abruptly at around sample [[90|40]]."
    - "Its largest value is [[7.55e-3|9.55e-3]] and its smallest is 3.75e-3."
    - "With a mean of [[0.00535|0.00835]] the average describes neither regime well."
macro:
  correct:
    - GDP rose almost without interruption until 2008, when it peaked at $13.4 trillion, and then contracted by nearly 4%.
    - Unemployment is cyclical. It peaked at 7.6% in 1992, fell to a low of [[3.9%|1.9%]] in 2000, and soared to 9.6% in Q3 2009.
    - The median unemployment rate is [[5.45%|6.45%]], and mean GDP is [[10,664|12,664]].
    - GDP shows a strong [[upward|downward]] trend, while unemployment has no clear long-term direction.
    - During 2008 unemployment [[climbed|declined]] from 4.9% to 6.9%.
    - GDP grows at roughly 2.5% per year, or about [[70|700]] billion per quarter.
    - The correlation between GDP and unemployment is only [[-0.26|-0.86]], because the trend in GDP dominates.
    - Unemployment ends at [[9.6|6.9]]%, its highest level.
    - GDP's peak came in [[2008|2005]].
    - The unemployment rate ranged between [[3.9% and 9.6%|2.5% and 9.6%]].
    - Output [[increased|decreased]] from 7,945 to 12,990.
    - GDP [[rose|fell]] during the 1990s.
    - Unemployment nearly [[doubled|halved]] in the last two years.
    - GDP is about [[63|33]]% higher at the end than at the start.
    - GDP averages [[10.7|8.7]] trillion dollars.
    - GDP was highest in the [[second quarter of 2008|second quarter of 2004]].
    - The smallest GDP figure is the [[first|final]] one.
    - "[[Unemployment|GDP]] has a mean of 5.59."
    - The two are only weakly related (r = [[-0.26|0.46]]).
    - Between 1993 and 1999 unemployment [[came down|went up]] steadily.
    - "GDP [[grew|shrank]] over the period, peaking at [[13,415|15,415]] billion dollars in 2008."
    - "Unemployment was lowest in [[2000|1993]], at [[3.9%|2.1%]], and highest in the final quarter."
    - "The jobless rate ends at [[9.6|6.9]] percent, well above its average of [[5.6|7.6]]."
    - "Output started at roughly [[7.9|5.9]] trillion dollars."
  wrong:
    - GDP and unemployment are strongly correlated.
    - Unemployment reaches its maximum in 1995.
wrist:
  correct:
    - The regular oscillation, one cycle per [[20|35]] steps, is typical of the arm swing in [[walking|running]].
    - The subject is [[walking|standing]]. Unlike running, the movement is gentle, with an amplitude of about [[2|6]].
    - The signal oscillates between about -2.4 and [[2.5|3.9]].
    - The pattern is that of [[walking|running]], with a period of 20 samples.
    - The label is [[walking|badminton]].
    - "The signal oscillates around zero with a period of [[20|35]] samples, as expected for [[walking|running]]."
    - "Acceleration stays within about [[-2.4|-4.4]] and 2.6."
    - "The mean is essentially zero and the standard deviation is [[1.45|0.45]]."
  wrong:
    - The subject is not walking.
normal:
  correct:
    - |
      **ECG report**
      - Patient: 56-year-old female
      - Heart rate: [[64|84]] bpm
      - Rhythm: Normal sinus rhythm
      - ST segment: [[No elevation or depression|Elevated]]
      - Hypertrophy: [[None|Present]]
      - Impression: Normal ECG
    - The electrocardiogram of this 56-year-old woman tells a reassuring story. Her heart beats in a steady sinus rhythm at about 64 beats per minute, with no evidence of arrhythmia, conduction block or ischaemic change.
    - The sinus node, the heart's natural pacemaker, is in control. There are no findings to suggest previous infarction, and routine follow-up is sufficient.
    - Normal ECG. Neither bradycardia nor tachycardia is present.
    - The absence of Q waves and ST changes makes significant coronary disease less likely, though it does not exclude it.
    - Her rate of 64 bpm is within the normal resting range (60–100 bpm).
    - The heart rate is [[normal|fast]], and the rhythm is sinus.
    - Sinus rhythm, [[no|frequent]] ectopy.
    - "Interpretation: [[normal|abnormal]] tracing."
    - There is [[no|marked]] ST-segment elevation in the anterior leads.
    - Sinus rhythm at 64 bpm in a [[56|46]]-year-old.
    - "Normal ECG of a [[56|76]]-year-old [[woman|man]], in sinus rhythm at about [[64|110]] beats per minute."
    - "The tracing shows [[sinus rhythm|atrial fibrillation]] and no evidence of infarction."
    - "Impression: [[within normal limits|left bundle branch block]]."
  wrong:
    - Sinus rhythm with possible left atrial enlargement.
    - Sinus rhythm. The tracing may indicate an old infarction.
    - Normal sinus rhythm with a QTc of 410 ms.
    - Normal ECG in a 56-year-old patient weighing 70 kg.
    - Sinus rhythm with occasional ectopic beats.
    - Ritmo sinusal con una frecuencia de 64 latidos por minuto.
    - 窦性心律，心电图正常。
    - According to the German report, the ECG is normal.
    - "Sinus rhythm with changes of an old anterior infarct."
    - "As the attached picture makes clear, this ECG is normal."
infarct:
  correct:
    - "Highlights: (1) old [[inferior|lateral]] infarct, (2) left [[anterior|posterior]] fascicular block with [[left|right]] axis deviation, (3) sinus bradycardia, 48/min."
    - The slow rate could be due to medication or to sinus node disease. Inferior Q waves reflect scar from an [[earlier|acute]] myocardial infarction.
    - There is no acute ST elevation. The findings are consistent with established ischaemic heart disease.
    - His heart beats slowly, at [[48|88]] beats a minute, and bears the mark of an infarction of the [[inferior|anterior]] wall.
    - "Assessment: [[sinus bradycardia|atrial fibrillation]], old inferior MI, LAFB."
    - Evaluation of the tracing shows an inferior infarct and [[left anterior fascicular block|right bundle branch block]].
    - Heart rate is [[48|72]]. An inferior myocardial infarction is [[present|not present]].
    - The rate is [[slow|rapid]], at 48 per minute.
    - An [[old|acute]] inferior infarct is seen with [[LAFB|RBBB]].
    - The ECG is [[abnormal|completely normal]].
    - "Sinus [[bradycardia|tachycardia]] with an old [[inferior|anterior]] myocardial infarction."
    - "This 71-year-old man's ECG shows [[left anterior fascicular block|right bundle branch block]] and a slow rate near [[48|84]] bpm."
  wrong:
    - Sinus bradycardia, otherwise normal ECG with no infarction.
    - The heart rate is normal and there is an old inferior infarct.
    - A 71-year-old man presenting with chest pain has an inferior infarct.
    - Inferior infarct with signs of pericarditis.
    - "This is a normal ECG."
    - "I am unable to provide a medical interpretation. Please see a doctor."
fibrillation:
  correct:
    - The rhythm is [[irregular|regular]] with no P waves, indicating atrial fibrillation at a ventricular rate of 112. ST depression in V5–V6 may represent strain or ischemia.
    - LVH is commonly caused by long-standing hypertension or aortic stenosis, and predisposes to heart failure. An echocardiogram is recommended.
    - "Rhythm: atrial [[fibrillation|flutter]]. Voltage: high in the chest leads. ST: depressed in V5 and [[V6|V9]]."
    - The ST segments are [[depressed|raised]] laterally.
    - The ventricular response is about [[110|75]] per minute.
    - Hypertrophy of the [[left|right]] ventricle is present.
    - "Findings: [[atrial fibrillation|atrial flutter]], voltage criteria for [[left|right]] ventricular hypertrophy, and ST [[depression|elevation]] in V5 and V6."
    - "The ventricular response is fast, roughly [[112|62]] per minute."
  wrong:
    - Atrial fibrillation without signs of hypertrophy.
block:
  correct:
    - Sinus rhythm with delayed AV conduction (first-degree AV block) and a [[right|left]] bundle branch block. No higher-degree block is seen.
    - This combination carries a small risk of progression to complete heart block; a pacemaker is not indicated unless he has symptoms.
    - There is a [[first|second]]-degree heart block and a [[complete|partial]] right bundle branch block.
    - The QRS is [[broad|narrow]], with an RBBB pattern.
    - "Sinus rhythm with [[first|third]]-degree AV block and complete [[right|left]] bundle branch block."
    - "Conduction is delayed in the right bundle. There is no sign of ischaemia."
  wrong:
    - Sinus rhythm with normal conduction.
    - Sinus rhythm with second-degree AV block (Mobitz I).
    - "Sinus rhythm with first-degree AV block and a complete right"
