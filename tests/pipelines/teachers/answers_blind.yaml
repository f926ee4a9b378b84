# Model-written by a writer who had not seen the verifier. Measure on this file, and never tune on it.
nile:
  correct:
    - "Across these [[100|120]] annual observations the river carried [[919|1,019]] units in an average year. The wettest year was [[1879|1889]] (1,370), and the driest was 1913, when just [[456|510]] was recorded."
    - "Flow was noticeably [[higher|lower]] in the first fifty years (mean ≈ 984) than in the last fifty (mean ≈ [[854|790]])."
    - "The data are fairly variable: one standard deviation is [[168|118]], or about [[18%|40%]] of the mean."
    - "### Extremes\n* **Peak:** [[1370|1470]] at step 8\n* **Trough:** 456 at step [[42|24]]\n\nThe gap between them is [[914|1,114]]."
    - "From an initial [[1,120|1,220]] the volume ends the record at [[740|940]], a net [[fall|rise]] of 380."
    - "A planner should treat 1913 as the worst case on record, with barely half of the long-run average."
    - "The record is complete, and its single largest value arrives within the [[first|last]] ten years."
  wrong:
    - "As you can see in the graph, the volume is erratic and drifts down."
    - "I'm sorry, but I don't have enough information to analyse this series."
    - "The mean volume is 919.4, and the most notable feature of the record is the"
sun:
  correct:
    - "Sunspot counts rise and fall in a cycle of roughly [[11|22]] years. The strongest maximum, [[190.2|160.2]], came in [[1957|1937]]."
    - "Activity was [[stronger|weaker]] in the second half of the record, averaging about [[71|95]] against 45 in the first."
    - "The quietest year is [[1913|1954]], with a count of only 1.4. Typical values are around [[58|88]], but the spread (σ ≈ [[46|26]]) is almost as large as the mean."
    - "The series begins near a solar minimum ([[6.3|63]]) and also finishes near one (2.9)."
    - "Counts never go negative and never exceed [[200|150]]."
    - "An autoregressive model of order two or more would be a natural starting point, since the cycle's length and height both vary."
load:
  correct:
    - "Demand follows a strong [[daily|weekly]] rhythm, repeating every [[24|12]] hours and swinging about [[1,400|700]] MW either side of its mean."
    - "The week's highest load was [[6,720|7,620]] MW, reached on March [[5|2]] at 14:00. The lowest, 3,729 MW, fell at [[04:00|16:00]] on March 7."
    - "Average demand is [[5.2|6.2]] GW. There is [[no meaningful trend|a steady upward trend]] over the seven days."
    - "Consumption peaks in the [[afternoon|early morning]] and is lowest overnight, as one would expect."
    - "1. Length: [[168|186]] hourly readings\n2. Mean: [[5209|5029]] MW\n3. Standard deviation: [[991|691]] MW\n4. Period: 24 steps"
    - "You can count [[seven|ten]] full cycles, and the series closes at [[4,361|5,361]] MW, almost exactly where it opened."
    - "For the next day I'd expect the same shape again, with a top of about 6,600 MW."
  wrong:
    - "The blue line in the figure oscillates once a day."
    - "The voltage channel rises steadily while demand cycles daily."
sales:
  correct:
    - "Sales are on a clear [[downward|upward]] path, from [[316|416]] on the first day to 149 on the last."
    - "One day stands out: on [[25 March|25 February]] sales shot up to [[468|568]], more than double the usual level at that time."
    - "[[Four|Nine]] observations are missing. Ignoring them, the average is [[227|272]] per day."
    - "On top of the decline sits a [[7|10]]-day cycle, most likely a weekday effect."
    - "The weakest day is step [[118|88]], at [[122|92]] units, right at the end of the window."
    - "Comparing the two halves, mean sales [[dropped|grew]] from about 269 to about [[188|228]]."
    - "In plain terms: the shop is selling [[less and less|more and more]], losing roughly [[1.4|4.1]] units a day."
    - "Apart from an isolated [[spike|dip]] at index 83, nothing looks anomalous."
climate:
  correct:
    - "Temperature and humidity move in [[opposite directions|the same direction]], with a correlation of [[-0.98|-0.58]]."
    - "The temperature [[climbs|sinks]] almost linearly from about -4 °C to about [[18|28]] °C, while humidity [[declines|increases]] from 88% to 52%."
    - "[[Humidity|Temperature]] tops out at 91 near the start (step [[6|60]]); [[temperature|humidity]] reaches its maximum of 18.69 at step 198."
    - "Mean temperature: [[6.9|9.6]] °C. Mean humidity: [[70.8|78.0]] %."
    - "In absolute terms [[humidity varies more than temperature|temperature varies more than humidity]] (standard deviations of roughly 10 and 6.4)."
    - "The coldest reading is [[-4.16|-7.16]] °C, and the air is driest at step [[197|17]]."
    - "The two channels are strongly [[negatively|positively]] correlated, although the shared trend explains most of that and says little about cause."
  wrong:
    - "Pressure falls as the temperature rises."
    - "As an AI language model, I cannot interpret sensor data."
strain:
  correct:
    - "The signal sits near [[0.0042|0.0024]] until step [[90|60]], then steps [[up|down]] to about 0.0071 and stays there."
    - "There is [[one|no]] abrupt level shift. Its size, roughly [[0.0029|0.0059]], dwarfs the noise."
    - "Minimum [[3.75e-3|2.75e-3]], maximum 7.55e-3, mean [[5.35e-3|6.35e-3]]."
    - "After the jump the strain is about [[70%|30%]] higher than before, which could point to a new load or a slipped sensor."
    - "The largest reading occurs at t = [[139|39]], on the upper plateau."
    - "The overall mean of 0.0054 describes neither regime, so I would model the two separately."
macro:
  correct:
    - "GDP [[expanded|contracted]] from $7,945 billion to $[[12,990|14,990]] billion, peaking at 13,415 in the second quarter of [[2008|2005]]."
    - "Unemployment was lowest in [[2000|1995]], at [[3.9|2.9]]%, and hit its high of 9.6% in the [[final|first]] quarter of the data."
    - "The link between the two is [[weak|very strong]] (r = [[-0.26|0.26]]), because output trends while joblessness cycles."
    - "On average [[5.6|6.6]]% of the labour force was out of work over these [[80|60]] quarters."
    - "Output grew by about [[63%|93%]] over the twenty years, with a visible dip at the very end."
    - "It is [[gdp|unemployment]] that starts at its minimum; the other series bottoms out around step 42."
wrist:
  correct:
    - "The acceleration is a clean oscillation with a period of [[20|35]] samples and an amplitude near [[2|4]], consistent with [[walking|running]]."
    - "Values range between [[-2.41|-3.41]] and 2.55 and are centred on [[zero|one]]."
    - "I count [[10|14]] complete strides. The level [[does not drift|drifts upward]]."
    - "This recording is labelled [[walking|badminton]]: the motion is regular, with little noise."
    - "The highest crest is at sample [[105|150]], and the deepest trough at sample 75."
normal:
  correct:
    - "This is the ECG of a [[56|65]]-year-old [[woman|man]]. It shows [[sinus rhythm|atrial flutter]] at about [[64|94]] beats per minute and is within normal limits."
    - "**Rhythm:** sinus\n**Rate:** [[64|46]] bpm\n**Impression:** [[Normal ECG|Left bundle branch block]]"
    - "The tracing is unremarkable, with [[no evidence of|clear evidence of]] ischemia or prior infarction."
    - "Nothing here calls for further cardiac work-up unless the patient has symptoms."
  wrong:
    - "Normal sinus rhythm with a prolonged QT interval of 510 ms."
    - "Sinus rhythm with frequent premature ventricular complexes."
infarct:
  correct:
    - "The patient, a 71-year-old man, is in sinus [[bradycardia|tachycardia]] at [[48|68]] bpm. There are signs of an old [[inferior|anterior]] myocardial infarction."
    - "Conduction is abnormal, with a left [[anterior|posterior]] fascicular block. [[Atrial fibrillation is not present|Atrial fibrillation is also present]]."
    - "In summary this is an [[abnormal|entirely normal]] ECG: a slow sinus rhythm, a previous inferior MI and LAFB."
    - "The [[slow|rapid]] rate may reflect medication such as a beta blocker, and should be correlated clinically."
  wrong:
    - "Sinus bradycardia, inferior infarction and Wolff-Parkinson-White pre-excitation."
    - "In the attached image, Q waves indicate an inferior infarct."
fibrillation:
  correct:
    - "The rhythm is [[atrial fibrillation|normal sinus rhythm]] with a ventricular rate of about [[112|72]]/min."
    - "High precordial voltages suggest [[left|right]] ventricular hypertrophy, and there is non-specific ST [[depression|elevation]] in V5 and [[V6|V9]]."
    - "An [[80|60]]-year-old female with AF and LVH. Stroke risk should be assessed, and rate control considered."
  wrong:
    - "Atrial fibrillation with a paced ventricular rhythm."
    - "Findings: atrial fibrillation, left ventricular hypertrophy, and"
block:
  correct:
    - "Sinus rhythm at [[75|105]] bpm with [[first|third]]-degree AV block and complete [[right|left]] bundle branch block."
    - "This 63-year-old [[man|woman]] has delayed AV conduction together with [[RBBB|LBBB]]. Follow-up is advisable in case the block progresses."
    - "There is [[no|marked]] left ventricular hypertrophy. The main finding is a conduction disturbance."
  wrong:
    - "Sinus rhythm, right bundle branch block and an acute anteroseptal infarction."
    - "I am unable to provide a medical diagnosis. Please consult a cardiologist."
