anomaly:
  ask: <describe> the [health|state] of {x}?
  present:
    - <see> [an <anomaly>|a [glitch|fault|disturbance]|any anomalies|anything [unusual|odd|abnormal|strange|wrong|suspicious|out of the ordinary]] in {x}?
    - "[Should|Would] {x} [trigger|raise|set off] an [alert|alarm]?"
    - Does anything [stand out|look off|break the pattern|need investigating] in {x}?
    - Are there [any |][anomalies|irregularities|unusual points|abnormal readings] in {x}?
  absent: Does {x} look [normal|clean|healthy|fine]<over>?|Is {x} free of [anomalies|glitches|faults]?
  answers:
    some:
      is: anomalous|abnormal in one place|disturbed at some point
      has: an <anomaly>|a [glitch|fault|disturbance]|something [unusual|odd|abnormal]|an anomalous [point or stretch|section]|a break in its pattern
      does: "[depart|deviate] from its [usual|normal] [pattern|behavior]|contain an <anomaly>"
    none:
      is: normal[| throughout]|[clean|healthy|well-behaved]|free of anomalies|anomaly-free
      has: no [anomaly|anomalies|irregularities|glitches]|nothing [unusual|odd|abnormal]
      does: "[look|behave] [as usual|consistently] throughout|follow its usual pattern"

anomaly_kind:
  ask:
    - <kind> [<anomaly>|<anomaly>|glitch|fault|disturbance] [does {x} <show>|is present in {x}|occurs in {x}|do you see in {x}][|, if any]?
    - "[What went wrong in|What is wrong with|What is unusual about|What happened to] {x}[|, if anything]?"
    - <describe> the <anomaly> in {x}?
  present: <see> an <anomaly> in {x}?
  answers:
    spike:
      label: Spike|A spike|An upward spike|A high outlier|A point anomaly above the rest
      has: a [sudden |sharp |single |brief |]spike|one [unusually|extremely] high [value|point|reading]|an upward [blip|outlier]
      does: "[spike|shoot up] [briefly|for a moment|once]"
    dip:
      label: Dip|A dip|A downward spike|A low outlier|A point anomaly below the rest
      has: a [sudden |sharp |single |brief |]dip|one [unusually|extremely] low [value|point|reading]|a downward [blip|outlier]
      does: "[dip|plunge] [briefly|for a moment|once]"
    shift:
      label: Level shift|A level shift|A step change|An offset|A mean shift
      has: a [level|mean|baseline] shift|a step change|a stretch at a different level
      does: "[jump|shift|move] to [a different|another|a new] level"
    frozen:
      label: Flatline|A flat stretch|A stuck sensor|A frozen value|A dropout|The signal cuts out
      has: a [flat|constant|frozen] [stretch|section|segment]|a flatline|a stretch where the signal [disappears|stops]
      does: "[flatline|freeze|go flat|get stuck|stop moving] for a while"
    burst:
      label: Noise burst|A burst of noise|A variance burst|Interference
      has: a [burst|patch|spell] of [heavy |extra |][noise|volatility]|a [noisy|erratic] [stretch|section]
      does: "[get|become|turn] [very noisy|erratic|much noisier] for a while"
    tempo:
      label: Frequency change|A change of frequency|A faster rhythm|A change of speed
      has: a stretch of [faster|quicker] [cycles|oscillation]|a temporary change [of|in] [frequency|period]
      does: "[oscillate faster|speed up|cycle more quickly] for a while"
    none:
      label: None|Nothing|No anomaly|Nothing unusual
      has: no [anomaly|anomalies]
      does: look normal[| throughout]

anomaly_place:
  premise: The series has an anomaly.|Something unusual happens once.
  subject: the [<anomaly>|anomaly|unusual part|outlier or break]
  ask: <where> [does the <anomaly> in {x} [occur|happen|appear]|is the <anomaly> in {x}[| located]|does {x} [misbehave|go wrong|look unusual]]?
  answers:
    start: {label: Beginning|Start|Early|The first third|<start>, is: <start>, has: an <anomaly> <start>}
    middle: {label: Middle|Center|The middle third|<middle>, is: <middle>, has: an <anomaly> <middle>}
    end: {label: End|Late|The last third|<end>, is: <end>, has: an <anomaly> <end>}

outlier:
  ask: "[In which direction|Which way] do the [outliers|spikes|extreme values] [of|in] {x} [point|go][|, if there are any]?|<kind> outliers does {x} have?"
  present:
    - <see> [an outlier|a spike|an extreme value|a point anomaly|a blip] in {x}?
    - "[Are there|Does {x} have|Does {x} contain] [any |][outliers|spikes|extreme values|isolated points far from the rest]?"
  answers:
    up: {label: Upward|Up|Positive|Above the rest|Spikes, has: "[an upward|a positive|a high] [spike|outlier]|a value far above the rest", does: "spike [up|upward]"}
    down: {label: Downward|Down|Negative|Below the rest|Dips, has: "a [downward|negative|low] [spike|outlier]|a value far below the rest|a sharp dip", does: "[spike|plunge] [down|downward]"}
    none: {label: None|There are none, has: "no [outliers|spikes|extreme values]", does: stay within its usual range}

spike_count:
  ask: How many [|sharp |isolated |obvious |large ][spikes|outliers|anomalies|extreme points|blips] [does {x} <show>|are there in {x}|can you count in {x}|stand out in {x}]?
  answers:
    none: {label: 0|None|Zero, has: "no [spikes|outliers]"}
    "1": {label: 1|One|Just one|Exactly one, has: "[exactly one|a single] [spike|outlier]"}
    "2": {label: 2|Two, has: "two [spikes|outliers]"}
    "3": {label: 3|Three, has: "three [spikes|outliers]"}
    "4": {label: 4|Four, has: "four [spikes|outliers]"}

level_shift:
  subject: the [level|mean|baseline|average]|{x}
  ask: What happens to the [level|mean|baseline] of {x}[| partway through]?|[Which way|In which direction] does {x} [step|shift|jump][|, if at all]?
  present:
    - <see> a [level shift|step change|change point|changepoint|structural break|regime change|sudden jump|shift in the mean|regime switch] in {x}?
    - Does the [level|mean|baseline] of {x} [suddenly|abruptly] [change|shift|jump]?
  answers:
    up:
      label: Up|Upward|A step up|An upward shift
      has: an upward [step|shift|jump]|a sudden [rise|increase] in level
      does: "[step|jump|shift] [up|upward]|[jump|move|switch] to a higher [level|value]|rise [suddenly|abruptly] and stays there"
    down:
      label: Down|Downward|A step down|A downward shift
      has: a downward [step|shift|jump]|a sudden [drop|decrease] in level
      does: "[step|jump|shift] [down|downward]|[drop|move|switch] to a lower [level|value]|[drop suddenly|fall abruptly] and stays there"
    none:
      label: No shift|No change|Neither
      has: no [level shift|step|change point|break]|one level throughout
      does: "[stay|remain] [at the same level|<steady>]|not [shift|jump]"

shift_count:
  ask: How many [level shifts|change points|steps|jumps|breaks|regime changes] [does {x} <show>|are there in {x}|occur in {x}]?|How many times does the [level|mean] of {x} [change|shift|jump]?
  answers:
    none: {label: 0|None|Zero, has: "no [level shifts|change points]|a single regime"}
    "1": {label: 1|One|Once, has: "exactly one [level shift|change point]|two regimes"}
    "2": {label: 2|Two|Twice, has: "two [level shifts|change points]|three regimes"}
    "3": {label: 3|Three, has: "three [level shifts|change points]|four regimes"}

change_kind:
  ask:
    - "[What|Which property|Which aspect|Which feature] [of {x} changes|changes in {x}] [partway through|at the change point|midway|at the break][|, if anything]?"
    - <kind> [change|break|regime change] [does {x} undergo|occurs in {x}]?
    - How does the later part of {x} differ from the earlier part?
  present: <see> a [change point|structural break|regime change|change in behavior] in {x}?
  answers:
    mean: {label: "The [mean|level|average|baseline]|Mean|Level", has: "a [jump|shift|step] in [the mean|level]"}
    variance: {label: "The [variance|spread|volatility|noise level]|Variance|Volatility", has: "a change in [variance|volatility|spread]"}
    frequency: {label: "The [frequency|period|cycle length]|Frequency|Period", has: "a change in [frequency|period|rhythm]"}
    slope: {label: "The [slope|trend|direction]|Slope|Trend", has: "a change in [slope|trend]|a [kink|bend] in the trend"}
    none: {label: Nothing|None|No change, has: "no [change|break]|the same behavior throughout"}

suddenness:
  premise: The series ends at another level than it starts at.
  subject: the [change|transition|shift|move]
  ask: How does {x} [get|move|go] from [its old level to the new one|one level to the other]?|<describe> the [change|transition] in {x}?
  answers:
    abrupt:
      label: Abruptly|Suddenly|A step|All at once|A jump
      is: abrupt|sudden|a [step|jump]|instantaneous|sharp
      has: "[a sudden|an abrupt] [step|jump|change]"
      does: happen [suddenly|abruptly|all at once|in one step]
    gradual:
      label: Gradually|Slowly|A ramp|Little by little|A drift
      is: gradual|slow|a [ramp|slow drift]|smooth|progressive
      has: a [gradual|slow] [drift|ramp|change]
      does: happen [gradually|slowly|little by little]

persistence:
  premise: The series is hit by a shock.|The level jumps at some point.
  subject: the [change|shift|shock|effect|disturbance|jump]
  ask: What happens after the [jump|shock|change] in {x}?|<describe> the [shift|disturbance] in {x}?
  answers:
    lasting:
      label: It stays at the new level|It never [recovers|comes back]|A permanent shift
      is: permanent|lasting|persistent|sustained
      does: persist|last[| to the end]|stick
    passing:
      label: It [returns|goes back] to [normal|the old level|baseline]|It recovers|A temporary excursion
      is: temporary|transient|short-lived|transitory
      does: wear off|[fade|go] away|pass

clipping:
  present: <see> [clipping|saturation|a ceiling|a cap] in {x}?|Are the peaks of {x} [cut off|clipped|flattened]?
  answers:
    some: {is: clipped|capped|saturated|cut off at the top, has: "[flattened|clipped|truncated] peaks|a hard [ceiling|upper limit]", does: "[hit a ceiling|max out|saturate]"}
    none: {is: "not [clipped|capped]|undistorted", has: "[intact|rounded] peaks|no [ceiling|clipping]", does: swing freely}

gaps:
  present: "[Are there|Does {x} have] [any |][gaps|missing values|holes|NaNs|missing readings]?|Is any data missing [from|in] {x}?"
  answers:
    some: {is: incomplete|interrupted, has: "a [gap|hole]|missing [values|data|readings]"}
    none: {is: complete|unbroken, has: "no [gaps|holes|missing values]|all its values"}
