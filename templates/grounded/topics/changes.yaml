level_shift:
  ask:
    plain: "Does {x} move to a new level at some point, and if so which way?"
    brief: "[Level shift?|Any level shift?|Step change?]"
    formal:
      - "Does the mean undergo an abrupt and [lasting|persistent|permanent] change, and in which direction?"
      - "Is there an abrupt change of level, such as a recalibration would produce, and in which direction?"
    casual:
      - "Does this suddenly settle at a different level anywhere? Higher or lower?"
      - "Does this ever hop onto a higher or lower shelf and stay there?"
    exercise: "<decide> whether {x} has a [level shift|structural break in its mean], and its direction."
    reserved: "Is the baseline of {x} ever reset, and to which side?"
  answers:
    up:
      option: [A jump to a higher level, An upward shift, It steps up]
      say: "[{X} [jumps|steps up|shifts|leaps] to a higher level[| {at:at}] and stays there|There is a lasting upward [shift|step][| of <about> {size}| {at:at}]]."
      why: &shift "The <values> [average|have a mean of] {before} before {at}, and {after} from then on. [The difference of {size} persists|That gap of {size} does not close again], and the standard deviation on either side is at most {noise}."
    down:
      option: [A drop to a lower level, A downward shift, It steps down]
      say: "[{X} [drops|steps down|shifts|tumbles] to a lower level[| {at:at}] and stays there|There is a lasting downward [shift|step][| of <about> {size}| {at:at}]]."
      why: *shift
    none:
      option: [No change of level, No shift, It never steps up or down]
      say: "[{X} never jumps to a new level|There is no [sudden|abrupt] and lasting change of level|There is no break in the level][| anywhere in <window>]."
      why: &level "<in_four>, {x} averages {means}, and [any change from one part to the next is small or gradual|the differences between those parts are small or build up gradually]."

level_shift_count:
  ask:
    plain: "How many times does {x} move to a new level?"
    brief: "[Number of level shifts?|How many level shifts?]"
    formal:
      - "How many [change points|structural breaks] does the mean of {x} have?"
      - "How many discontinuities would a piecewise-constant segmentation of the mean require?"
    casual:
      - "How many times does this suddenly settle at a different level?"
      - "How many times does this hop to a different shelf and stay a while?"
    exercise: "Count the abrupt and lasting changes of level."
    reserved: "Seen as a staircase, how many risers does {x} have?"
  answers:
    "0":
      option: [No shift, None]
      say: "[The level never shifts|There are no level shifts|{X} has no break in its level]."
      why: *level
    "1":
      option: [One shift, One]
      say: "[The level shifts exactly once|There is a single level shift|{X} changes level just once][|, {at:at}]."
      why: &levels "The level is <about> {start} at first, and then {levels}. [Each level holds for a while|Each is sustained], with a scatter of <about> {noise} around it."
    "2":
      option: [Two shifts, Two]
      say: "[The level shifts exactly twice|There are two level shifts|{X} changes level twice][|, {ats:at}]."
      why: *levels
    "3":
      option: [Three shifts, Three]
      say: "[The level shifts exactly three times|There are three level shifts|{X} changes level three times][|, {ats:at}]."
      why: *levels

level_shift_position:
  ask:
    plain: "{When} does {x} move to a new level?"
    brief: "[Level shift {when}?|Position of the level shift?]"
    formal:
      - "{When} does the [change point|structural break|discontinuity] in the mean occur?"
      - "{When} is the onset of the new regime?"
    casual:
      - "{When} does this suddenly settle at a different level?"
      - "It looks as if somebody flipped a switch partway through. {When} was that?"
    exercise: "<locate> the {moment} at which the new level begins."
    reserved: "{When} does the old regime of {x} give way to the new one?"
  after:
    level_shift: "[{When} does that happen?|And {when} is that shift?]"
    level_shift_size: "And {when} does it happen?"
    level_shift_count.1: "{When} is it?"
  why: "The <values> [average|have a mean of] {before} until the shift {answer:at}, and {after} from then on. That is a difference of {size}, against a standard deviation of at most {noise} on either side."
  say: "[The new level [begins|starts|takes hold|sets in]|The [shift|break|step change] [comes|happens|occurs]] [{answer:at}|around {answer}][|, when the average goes from <about> {before} to {after}]."

level_shift_size:
  ask:
    plain: "By how much does the level shift, counting a drop as negative?"
    brief: "[Signed size of the level shift?|Signed shift size?]"
    formal:
      - "What is the mean after the change point minus the mean before it?"
      - "What is the signed magnitude of the displacement in the baseline?"
    casual:
      - "When the level suddenly moves, by how much is it, plus or minus?"
      - "This settles at a new level partway through. How big is the change, negative if it goes down?"
    exercise: "<estimate> the new level minus the old level."
    reserved: "What signed offset separates the later regime of {x} from the earlier one?"
  after:
    level_shift: "[How big is that shift, with its sign?|By how much? Count a drop as negative.]"
    level_shift_position: "And by how much does the level change there, with its sign?"
  why: "The <values> average {before} before {at} and {after} from then on. The level {answer:rises_drops}, and the shift is {after:term} - {before:term} = {answer}."
  say: "The level [{answer:rises_drops}|steps {answer:up_down}][ from {before} to {after}, a shift of| {at:at}: the shift is|: the change is] <about> {answer}."

spread_change:
  ask:
    plain: "What happens to the volatility of {x} over time?"
    brief: "[Volatility over time?|Change in spread?]"
    formal:
      - "How does the [variance|dispersion] late in {x} compare with that early on?"
      - "Does the variability of {x} escalate, abate or remain homogeneous?"
    casual:
      - "Does this get any more or less [jumpy|choppy|jittery|erratic] as it goes?"
      - "Does this get wilder, tamer or neither as time passes?"
    exercise: "<decide> whether the spread of the <values> changes, and how."
    reserved: "Does the ride get rougher, smoother or neither as {x} goes on?"
  why: "<in_four>, {x} has standard deviations of {stds}."
  answers:
    up:
      word: rises
      option: [It becomes more volatile, Volatility increases, The fluctuations widen]
      say: "[{X} becomes more [volatile|turbulent|erratic|unsettled]|The fluctuations [widen|grow larger]][| later on| from around {at}]."
      why: "The last is <about> {ratio} times the first."
    down:
      word: falls
      option: [It becomes calmer, Volatility decreases, The fluctuations narrow]
      say: "[{X} [becomes calmer|settles down|quietens|grows steadier]|The fluctuations [narrow|get smaller]][| later on| from around {at}]."
      why: "The first is <about> {ratio} times the last."
    none:
      word: steady
      option: [Its volatility stays the same, Volatility is constant, The fluctuations keep their size]
      say: "[The volatility of {x} stays about the same|The fluctuations keep a similar size|The spread is [stable|consistent|roughly unchanged]] <throughout>."
      why: "[Those are all of a similar size.|None is far from the others.]"

spread_change_position:
  ask:
    plain: "{When} does the volatility change?"
    brief: "[Volatility changes {when}?|Position of the variance change?]"
    formal:
      - "Approximately {when} does the change point in the variance occur?"
      - "{When} does the variance regime alter?"
    casual:
      - "Roughly {when} do the wiggles change in size?"
      - "One part of this is sleepy and the other is frantic. {When} is the boundary?"
    exercise: "<locate> the {moment} at which the spread of the <values> changes."
    reserved: "{When} does {x} cross between its quiet spell and its stormy one?"
  after:
    spread_change: "[{When} does that change set in?|And {when} does that start?]"
    what_drifts.spread: "{When} does the spread change?"
  why: "The change comes around {answer}: the standard deviation is <about> {before} before that, and {after} from then on."
  say: "[The volatility changes|The fluctuations change in size|The switch in variability comes] [around|near|close to] {answer}."
