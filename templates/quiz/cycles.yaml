cycle:
  premise: Ignore any trend.|The series may also have a trend or noise.|Suppose that any trend has been removed.
  ask: <describe> the [seasonality|periodicity|cyclical behavior] of {x}?
  present:
    - <see> [a [regular |clear |]cycle|a periodic component|a repeating pattern|any seasonality|any periodicity|a regular rhythm] in {x}?
    - Would a seasonal [model|term|adjustment|decomposition] [help with|be useful for|be appropriate for|make sense for] {x}?
    - Does [a|the same|any] pattern [repeat|recur|come back] [regularly |]in {x}?
    - Would the [spectrum|periodogram] of {x} show a sharp peak at some period?
  answers:
    some:
      is: seasonal|periodic|cyclic|cyclical|oscillating|repetitive
      has: a <clear><cycle>|[seasonality|periodicity]|a regular [cycle|rhythm|beat|pattern]|regular [ups and downs|peaks and troughs|oscillations]|a recurring pattern|a fixed period
      does: repeat[| itself| regularly| at regular intervals]|oscillate[| regularly]|go up and down [regularly|in a regular rhythm]|cycle
    none:
      is: non-seasonal|aperiodic|not [periodic|seasonal|cyclic]|non-periodic|irregular
      has: no <clear>[<cycle>|periodicity|regular rhythm]|nothing [periodic|that repeats]
      does: not [repeat|oscillate|cycle]|lack [seasonality|a cycle]

wave_shape:
  topic: waveform|wave shape|[type|kind] of [wave|cycle]
  premise: The series is periodic.|Ignore any trend and noise.|The signal repeats.
  subject: the [wave|waveform|cycle|pattern|repeating pattern|periodic component]|{x}
  ask:
    - <kind> [wave|waveform|<cycle>|periodic signal] [does {x} <show>|is {x}|is present in {x}|dominates {x}]?
    - <describe> the [shape|form] of [each|the|one] [cycle|period|oscillation|repeating pattern] [of|in] {x}?
    - What does [one|each|a single] [cycle|period] of {x} look like?
    - "[What|Which] [waveform|wave shape|periodic function] <best> {x}?"
  answers:
    sine:
      label: Sine|Sine wave|Sinusoid|Sinusoidal|A smooth wave|Smooth and rounded|Cosine
      is: sinusoidal|a sine wave|a sinusoid|smooth and [rounded|wavy]|harmonic
      has: a [sine|sinusoidal] [shape|pattern|wave]|[smooth, |]rounded peaks[| and troughs]
      does: "[undulate|oscillate|swing] smoothly|[look like|resemble|follow] a sine [wave|curve]"
    square:
      label: Square|Square wave|Rectangular|A pulse train|On/off|Blocky
      is: a square wave|[square|rectangular|boxy]|an on-off pattern
      has: a [square|rectangular] [shape|pattern|wave]|flat tops and [bottoms|sharp edges]
      does: "[switch|alternate|jump|toggle|flip] between two [levels|values|states]|switch on and off|[look like|resemble] a square wave"
    sawtooth:
      label: Sawtooth|Sawtooth wave|Saw-tooth|Ramp and reset|Repeated ramps
      is: a sawtooth[| wave]|saw-like|a ramp that resets
      has: a sawtooth [shape|pattern|wave]|a slow ramp and a sudden [reset|jump back]
      does: ramp [gradually|slowly|steadily] and then [resets|snaps back|drops back] [abruptly|suddenly|sharply]|[look like|resemble] a sawtooth
    triangle:
      label: Triangle|Triangle wave|Triangular|Zigzag
      is: a triangle wave|triangular|a symmetric zigzag
      has: a [triangular|zigzag] [shape|pattern]|pointed peaks with equal straight sides
      does: ramp up and down [linearly|at the same rate|in straight lines]|zigzag evenly

amplitude:
  premise: The series [oscillates|is periodic|has a cycle].|Ignore any trend.|Compare the early cycles with the late ones.
  subject: the amplitude|the amplitude|the amplitude of the <cycle>|the [size|height|magnitude|strength] of the [swings|oscillations|cycles|waves|peaks]|the [seasonal swing|peak-to-peak range|envelope|oscillation]
  ask:
    - How does the [amplitude|size of the swings|height of the cycles|strength of the seasonality|envelope] [of|in] {x} [change|evolve|behave|develop|vary]<over>?
    - What happens to the [amplitude|oscillations|swings|seasonal swings|peak-to-trough distance] [of|in] {x}<over>?
    - <describe> the amplitude of {x}<over>?
  present: Does the [amplitude|size of the swings] [of|in] {x} [change|vary]<over>?
  absent: Is the [amplitude|size of the swings] [of|in] {x} <steady><over>?|Are all the [cycles|peaks|swings] [of|in] {x} equally [large|tall|big]?
  answers:
    up:
      label: Increase|Increasing|Growing|Larger|Bigger|They [grow|get bigger|widen]
      is: increasing|growing|getting [bigger|larger|stronger|wider]|building up|larger at the end
      has: "[a growing|an increasing] amplitude|[growing|widening|ever larger] [swings|oscillations]"
      does: "[increase|grow|expand|widen]<over>|get [bigger|larger|stronger]|build up"
    down:
      label: Decrease|Decreasing|Shrinking|Smaller|Damped|They [shrink|get smaller|die out]
      is: decreasing|shrinking|getting [smaller|weaker|narrower]|damped|dying [out|down|away]|fading|decaying|smaller at the end
      has: a [shrinking|decreasing|decaying] amplitude|[damped|fading|ever smaller] [swings|oscillations]
      does: "[decrease|shrink|diminish|decay|fade]<over>|get [smaller|weaker]|die [out|down|away]"
    none:
      label: Constant|No change|Unchanged|The same|They stay the same[| size]
      is: <roughly><steady>
      has: a [constant|steady|fixed] amplitude|swings of [equal|constant] size
      does: "[stay|remain] <roughly><steady>|not change|hold steady"

period:
  premise: The series oscillates.|Compare the early cycles with the late ones.
  subject: the period|the period|the [cycle length|wavelength|time between peaks|spacing of the peaks|length of a cycle]
  ask:
    - How does the [period|cycle length|spacing between peaks|wavelength] [of|in] {x} [change|evolve|behave|vary]<over>?
    - What happens to the [period|cycle length|time between peaks] [of|in] {x}<over>?
  present: Does the [period|frequency|cycle length|rhythm] of {x} [change|vary|drift]<over>?
  absent: Is the [period|frequency|cycle length] of {x} <steady><over>?|Are the peaks of {x} [evenly|regularly|equally] spaced?
  answers:
    up:
      label: Longer|The cycles [get longer|slow down|spread out]|The frequency [decreases|falls|drops]|The oscillation slows down
      is: increasing|growing|getting longer|lengthening
      has: a [falling|decreasing] frequency|cycles that [get longer|slow down]
      does: "[increase|grow|lengthen]<over>|get longer|stretch out"
    down:
      label: Shorter|The cycles [get shorter|speed up|bunch up]|The frequency [increases|rises]|The oscillation speeds up
      is: decreasing|shrinking|getting shorter|shortening
      has: "[a rising|an increasing] frequency|cycles that [get shorter|speed up]"
      does: "[decrease|shrink|shorten]<over>|get shorter"
    none:
      label: Constant|No change|The frequency [stays the same|is constant]
      is: <roughly><steady>|fixed
      has: a [constant|fixed|steady] [frequency|period]|evenly spaced peaks
      does: "[stay|remain] <roughly><steady>|not change"

cycle_count:
  ask:
    - "[About how|Roughly how|How|How] many [full |complete |][cycles|periods|oscillations|peaks|waves|repetitions] [does {x} <show>|are there in {x}|can you count in {x}|does {x} complete]?"
    - How many times does [the pattern in |]{x} repeat?
  answers:
    "2": {label: "[About |][2|two]", has: "[about |][2|two] [cycles|peaks]"}
    "3": {label: "[About |][3|three]", has: "[about |][3|three] [cycles|peaks]"}
    "4": {label: "[About |][4|four]", has: "[about |][4|four] [cycles|peaks]"}
    "5": {label: "[About |][5|five]", has: "[about |][5|five] [cycles|peaks]"}
    "6": {label: "[About |][6|six]", has: "[about |][6|six] [cycles|peaks]"}
    "8": {label: "[About |][8|eight]", has: "[about |][8|eight] [cycles|peaks]"}
    "10": {label: "[About |][10|ten]", has: "[about |][10|ten] [cycles|peaks]"}
    "20": {label: "[About |][20|twenty]", has: "[about |][20|twenty] [cycles|peaks]"}

seasons:
  ask: How many [distinct|different|separate] [frequencies|periodicities|seasonal patterns|periodic components|rhythms] [does {x} <show>|are there in {x}|are mixed in {x}]?
  answers:
    "1":
      label: 1|One|Just one|A single one
      is: a single [wave|oscillation]|one simple cycle
      has: "[a single|only one|one] [frequency|period|seasonality|periodic component]"
    "2":
      label: 2|Two|More than one
      is: a [sum|mix|combination|superposition] of two [waves|cycles|frequencies]
      has: "[two|multiple|several] [frequencies|periods|seasonalities|periodic components]|a [fast|short] cycle [on top of|riding on|inside] a [slow|long] one"

composition:
  premise: The series has a trend and a seasonal component.|The data combines a trend with a cycle.|We want to decompose the series.
  subject: the [seasonality|seasonal effect|seasonal pattern|decomposition|combination of trend and cycle]
  ask:
    - How are the trend and the [seasonality|cycle|seasonal component|wave] [combined|put together|related] in {x}?
    - "[Which|What] [decomposition|seasonal model|kind of model|form of Holt-Winters] [suits|is appropriate for|fits|would you use for] {x}?"
    - How do the components of {x} [combine|interact]?
  answers:
    additive:
      label: Additive|Additive|Additively|By addition|Trend [plus|+] [seasonality|cycle]|A sum|An additive model|Additive[,|:] the swings [keep their size|stay constant]
      is: additive|independent of the level|added to the trend
      has: additive seasonality|an additive structure|swings of the same size at every level
    multiplicative:
      label: Multiplicative|Multiplicative|Multiplicatively|By multiplication|Trend [times|x|*] [seasonality|cycle]|A product|A multiplicative model|Multiplicative[,|:] the swings [scale|grow] with the level
      is: multiplicative|proportional to the level|multiplied by the trend
      has: multiplicative seasonality|a multiplicative structure|swings that [scale|grow] with the level

components:
  premise: Leave the noise aside.|Think of a classical decomposition.
  ask:
    - "[Which|What] [components|ingredients|patterns|features|systematic parts] [are present in|make up|can you see in|do you find in] {x}?"
    - What [is {x} made of|would a model of {x} need to include|does {x} consist of][| besides noise]?
  answers:
    trend:
      label: Trend only|Only a trend|Just a trend|Trend [and|plus|+] noise
      has: a trend but no [seasonality|cycle]|only a trend|a trend without [any |][seasonality|cycles]
    cycle:
      label: Seasonality only|Only a cycle|Just [seasonality|a cycle]|[Seasonality|Cycle] [and|plus|+] noise
      has: "[seasonality|a cycle] but no trend|only [seasonality|a cycle]|a cycle around a [flat|constant] level"
    both:
      label: Both|Trend [and|plus|+] [seasonality|cycle]|Both trend and seasonality|Trend, seasonality and noise
      has: "[both |]a trend and [seasonality|a cycle]|a cycle [on top of|around|riding on] a trend"
    none:
      label: Neither|Noise only|Just noise|None
      has: neither [a |]trend nor [seasonality|a cycle]|only noise|no trend and no [seasonality|cycle]

dominant:
  premise: The series is a sum of a trend, a cycle and noise.
  subject: the [dominant|strongest|main|largest|most prominent] [component|feature|source of variation]
  ask:
    - "[Which|What] [component|part|feature] [dominates|is strongest in|explains most of the variation in|contributes most to|stands out most in] {x}?"
    - What is the [dominant|main|most prominent|primary] [component|pattern|feature|source of variation] [of|in] {x}?
  answers:
    trend: {label: Trend|The trend|Long-term drift, is: "the [trend|long-term movement]", has: "[mostly|mainly] trend"}
    cycle: {label: Seasonality|The cycle|Periodicity|Oscillation, is: the <cycle>, has: "[mostly|mainly] seasonal variation"}
    noise: {label: Noise|The noise|Randomness|The irregular part, is: "[the noise|random variation|the residual]", has: "[mostly|mainly] noise"}

pattern:
  ask:
    - <describe> [|the <overall>pattern of |the behavior of |the look of ]{x}?
    - <kind> [pattern|behavior|series|signal] [is|do you see in] {x}?
    - What does {x} [look like|resemble most]?
  answers:
    trend:
      label: A trend|Trend|A steady drift|A ramp
      is: a [smooth|steady] trend|trending steadily
      has: a [steady|deterministic] trend
      does: move steadily in one direction
    cycle:
      label: A cycle|Seasonal|Periodic|A wave|Oscillation
      is: periodic|a regular [wave|oscillation]|seasonal
      has: a [repeating|regular] [pattern|cycle]
      does: oscillate regularly|repeat
    noise:
      label: Noise|White noise|Random scatter|Static
      is: "[just|pure|only] [random |white |]noise"
      has: no pattern
      does: "[fluctuate|scatter|jitter] randomly around a [constant|fixed] level"
    walk:
      label: A random walk|Random walk|Aimless wandering
      is: a random walk|wandering
      does: "[wander|meander|drift] [aimlessly|unpredictably|with no fixed level]"
    step:
      label: A step|A level shift|A step change|A step function
      is: a step function|flat with one step
      has: a [sudden|single] [step|level shift]
      does: "[jump|switch] to a new level"
    spikes:
      label: Spikes|Isolated spikes|Occasional outliers
      is: spiky|calm with a few spikes
      has: "[a few|occasional|isolated] [sharp |][spikes|outliers]"
      does: spike now and then
