direction:
  topic: trend direction|direction|direction of trend|overall direction
  premise: Ignore the [noise|short-term fluctuations|wiggles|small ups and downs].|Set aside any [seasonality|cycles|oscillation].|Imagine a straight line fitted to the data.
  ask:
    - <describe> the <overall>[trend|direction|tendency|drift|movement] of {x}?
    - "[Which way|In which direction|Where] is {x} [heading|going|moving|trending|drifting]<over>?"
    - What is the [<overall>direction|sign of the slope|direction of the trend|<overall>trend] [of|in] {x}?
    - What [happens to|is happening to] the [level|mean|average|baseline|values] of {x}<over>?
  present:
    - <see> a <clear>[trend|drift|long-term movement|trend component] in {x}?
    - Does {x} <show> [a|any] <clear>[trend|drift|slope]?
    - Is {x} [trending|drifting]<over>?
    - Would a model of {x} need a trend [term|component]?
    - "[Should I|Do we need to|Would you] [detrend|remove a trend from] {x}?"
  absent: Is {x} <roughly>[flat|level|trendless|free of trend|holding steady]<over>?
  answers:
    up:
      label: Up|Upward|Upwards|Positive|Increase|Growth|Uptrend|Higher
      is: <rising>|trending [up|upward|upwards]|on the rise|heading up|drifting upward|creeping up|getting [bigger|higher|larger]|ramping up|sloping upward
      has: an [upward|increasing] [trend|drift|slope]|a [positive|rising|growing] [trend|slope|drift]|an uptrend|sustained growth
      does: <rise><over>|[trend|drift|move|slope|head] [up|upward|upwards]|<rise> [steadily|gradually]|get [higher|larger]<over>|keep <rising>
    down:
      label: Down|Downward|Downwards|Negative|Decrease|Decline|Downtrend|Lower
      is: <falling>|trending [down|downward|downwards]|in decline|heading down|drifting downward|[sliding|shrinking|sinking]|getting [smaller|lower]|ramping down|sloping downward
      has: a [downward|decreasing] [trend|drift|slope]|a [negative|falling|declining] [trend|slope|drift]|a downtrend|a sustained decline
      does: <fall><over>|[trend|drift|move|slope|head] [down|downward|downwards]|<fall> [steadily|gradually]|get [lower|smaller]<over>|keep <falling>
    none:
      label: None|Zero|Neither|Sideways|No change|Horizontal|Neither up nor down
      is: <roughly>[flat|level|constant|stable|steady]|trendless|going sideways|holding steady|going nowhere
      has: no <clear>[trend|drift|direction|slope]|a [flat|constant|stable] [level|baseline]|a slope [of|near] zero
      does: "[stay|remain] <roughly>[flat|level|constant|the same]|[hover|fluctuate|vary] around a [constant|fixed] [level|mean|value]|move sideways|hold steady"

trend_kind:
  topic: "[type|kind|form] of trend|trend [type|shape]"
  premise: Ignore the [noise|seasonality|small oscillations].|Look only at the trend component.|We want to fit a curve to the data.
  subject: the trend|the <overall>trend|the trend of {x}|{x}
  ask:
    - <kind> [trend|trend|curve|long-term behavior] does {x} [follow|<show>]?
    - <describe> the [<overall>trend|shape of the trend|trend component|growth pattern] [of|in] {x}?
    - "[Which|What] [function|model|curve|trend line|functional form] [would fit|best fits|is most suitable for|would you fit to|best approximates] {x}?"
    - What is the [shape|form|nature|type|kind] of the <overall>trend [of|in] {x}?
  answers:
    linear:
      label: Linear|Linear|A straight line|A line|Straight|A first-degree polynomial|A ramp
      is: <roughly>[linear|straight]|a straight line|changing at a constant rate
      has: a [linear|straight-line] [trend|shape]|a constant nonzero rate of change
      does: follow a straight [sloping |]line|change [linearly|by the same amount each step|at a constant rate]
    exponential:
      label: Exponential|Exponential|Exponential growth|An exponential [curve|function]|A hockey stick|Compound growth|Geometric growth
      is: <roughly>exponential|growing exponentially|[rising|growing] faster and faster|curving upward ever more steeply
      has: an exponential [trend|shape]|[exponential|explosive|accelerating|runaway] growth
      does: <rise> [exponentially|faster and faster|at an increasing rate|by a constant percentage]|start slowly and then [takes off|shoots up]
    logarithmic:
      label: Logarithmic|Logarithmic|Log|A [log|logarithmic|square-root] curve|Saturating growth|Diminishing returns|Concave growth
      is: <roughly>logarithmic|saturating|[rising|growing] more and more slowly|rising but [levelling|leveling] off
      has: a [logarithmic|log|saturating] [trend|shape]|[logarithmic|decelerating|slowing] growth
      does: <rise> [logarithmically|at a decreasing rate]|<rise> [quickly|fast|steeply] at first and then [flattens|levels off|plateaus|slows]
    logistic:
      label: Logistic|Sigmoid|S-shaped|An S-curve|A logistic curve
      is: S-shaped|logistic|sigmoidal
      has: an S shape|a [logistic|sigmoid] [trend|shape]
      does: follow an S-curve|start flat, rises quickly and then [flattens|saturates]
    decay:
      label: Exponential decay|Decay|A decaying curve|A cooling curve
      is: decaying [exponentially|towards a floor]
      has: a decaying trend|exponential decay
      does: decay[| exponentially]|<fall> [quickly|fast|steeply] at first and then [flattens|levels off]
    parabola:
      label: Quadratic|Parabolic|A parabola|A U or inverted U|A second-degree polynomial
      is: quadratic|parabolic|curved with one turning point
      has: a [quadratic|parabolic] [trend|shape]|a single turning point
      does: follow a parabola|bend and reverses direction
    none:
      label: None|No trend|Constant|Flat|A horizontal line
      is: <roughly>[flat|constant]
      has: no <clear>trend[| at all]
      does: "[stay|remain] [flat|level|constant]"

pace:
  premise: The series has a trend.|The values clearly move in one direction.
  subject: the trend|the change|the movement|{x}
  ask:
    - How does the [rate of change|steepness|pace|speed] of {x} [change|develop|evolve]<over>?
    - <describe> the [pace|rate|curvature|momentum] of the trend in {x}?
  present: Is the trend [of|in] {x} [curved|nonlinear|non-linear|bending]?|Does the [slope|rate of change] of {x} [change|vary]<over>?
  absent: Is the trend [of|in] {x} [linear|straight]?|Would a [straight line|linear model|linear regression] [fit|describe] {x} [well|adequately]?|Is the [slope|rate of change] of {x} <steady>?
  answers:
    faster:
      label: Acceleration|Faster and faster|Steeper
      is: accelerating|speeding up|getting [steeper|faster]|picking up [speed|pace]|steepening|steeper [at the end|later on]
      does: accelerate|speed up|get steeper<over>|[gain|gather] [momentum|speed]|start slowly and then speeds up
    slower:
      label: Deceleration|Slower and slower|Flatter
      is: decelerating|slowing[| down]|[flattening|levelling|leveling] [out|off]|tapering off|plateauing|steeper [at the start|early on]
      does: decelerate|slow down|[flatten|level] [out|off]|lose [momentum|steam]|approach a plateau|start fast and then slows
    none:
      label: Constant|A constant rate|Steady|No change
      is: linear|steady|straight|moving at a constant [rate|pace|speed]
      does: keep [a constant|the same|a steady] [pace|slope|rate]|follow a straight line

course:
  premise: Compare the first part with the second.|Think of the record as two phases.
  ask:
    - <describe> the [<overall>shape|course|path|trajectory|trend] of {x}?
    - How does {x} [move|evolve|develop|change]<over>?
    - "[In what order do the phases of {x} come|What is the sequence of trends in {x}|What does {x} do first, and what next]?"
  answers:
    up_down:
      label: Up, then down|Up then down|Rise then fall|Increasing, then decreasing|A [hill|hump|peak]|An inverted [V|U]|Upward followed by downward
      has: a [rise|climb] followed by a [fall|decline]|an inverted [V|U] shape|a peak in the middle
      does: <rise> [and then|first and then|at first, then] [falls|declines|decreases|drops|comes back down]|peak and then [falls|declines]
    down_up:
      label: Down, then up|Down then up|Fall then rise|Decreasing, then increasing|A [valley|trough]|A [V|U] shape|Downward followed by upward
      has: a [fall|decline] followed by a [rise|recovery]|a [V|U] shape|a low point in the middle
      does: <fall> [and then|first and then|at first, then] [rises|recovers|increases|rebounds|climbs]|bottom out and then [rises|recovers]
    none_up:
      label: Flat, then [up|rising|increasing]|Constant, then increasing|No trend, then upward
      is: "[flat|steady|stable] at first and then <rising>"
      does: "[stay|start] [flat|level|steady] and then [rises|increases|climbs|takes off]|<rise> only in the second half"
    none_down:
      label: Flat, then [down|falling|decreasing]|Constant, then decreasing|No trend, then downward
      is: "[flat|steady|stable] at first and then <falling>"
      does: "[stay|start] [flat|level|steady] and then [falls|decreases|declines|drops off]|<fall> only in the second half"
    up_none:
      label: Up, then flat|[Rising|Increasing], then [flat|constant]|Upward, then no trend
      has: a rise followed by a plateau
      does: <rise> and then [levels off|flattens|plateaus|stays flat|holds steady]|<rise> only in the first half
    down_none:
      label: Down, then flat|[Falling|Decreasing], then [flat|constant]|Downward, then no trend
      has: a decline followed by a flat stretch
      does: <fall> and then [levels off|flattens|stabilizes|stays flat|holds steady]|<fall> only in the first half
    up_up:
      label: Up all the way|A steady rise|Always increasing
      is: <rising> [throughout|the whole time]
      does: <rise> [throughout|the whole time|steadily|from start to finish]|keep <rising>
    down_down:
      label: Down all the way|A steady decline|Always decreasing
      is: <falling> [throughout|the whole time]
      does: <fall> [throughout|the whole time|steadily|from start to finish]|keep <falling>

segments:
  premise: The trend is piecewise linear.|The series is made of straight [pieces|segments].
  ask: How many [distinct |different |separate |][linear |straight |trend |][segments|pieces|phases|legs|sections] [does {x} have|make up {x}|are there in {x}|can you see in {x}]?
  answers:
    "1": {label: 1|One|Just one, has: "[one|a single] [linear |trend |][segment|phase]|no turning point"}
    "2": {label: 2|Two, has: "two [linear |trend |][segments|phases]|exactly one [turning point|reversal]"}
    "3": {label: 3|Three, has: "three [linear |trend |][segments|phases]|two [turning points|reversals]"}
    "4": {label: 4|Four, has: "four [linear |trend |][segments|phases]|three [turning points|reversals]"}

ending:
  subject: the [second half|later part|end|final stretch]|the [mean|average|level] [of the second half|at the end]
  ask:
    - "[Compared with|Relative to] the [start|beginning|first half], [where|how] is {x} [at the end|in the second half]?"
    - How does the [end|second half|final level] of {x} compare [with|to] the [start|beginning|first half]?
  absent: Does {x} [end|finish] [about|roughly] where it [started|began]?|Do the two halves of {x} have [the same|a similar] [mean|average|level]?
  answers:
    higher: {label: "Higher|Above|Up|It [ends|finishes] higher[| than it started]", is: "[higher|larger|greater] than [at the start|in the first half|before]|above the starting level"}
    lower: {label: "Lower|Below|Down|It [ends|finishes] lower[| than it started]", is: "[lower|smaller] than [at the start|in the first half|before]|below the starting level"}
    none: {label: About the same|Unchanged|Similar|It ends where it started, is: "<roughly>the same as [at the start|in the first half|before]"}

peak_place:
  subject: the [peak|maximum|highest point|highest value|top|high point|hump]
  ask: <where> does {x} [peak|reach its maximum|hit its highest value|top out]?|<where> is the [peak|maximum|highest point|largest value] of {x}?
  answers:
    start: {label: &start Beginning|Start|Early|The first third|<start>, is: <start>, has: "[a peak|its maximum|a bump] <start>"}
    middle: {label: &middle Middle|Center|The middle|The middle third|<middle>, is: <middle>, has: "[a peak|its maximum|a bump] <middle>"}
    end: {label: &end End|The end|Late|The last third|<end>, is: <end>, has: "[a peak|its maximum|a bump] <end>"}

trough_place:
  subject: the [trough|minimum|lowest point|lowest value|bottom|low point|dip]
  ask: <where> does {x} [bottom out|reach its minimum|hit its lowest value|dip]?|<where> is the [trough|minimum|lowest point|smallest value] of {x}?
  answers:
    start: {label: *start, is: <start>, has: "[a dip|its minimum|a trough] <start>"}
    middle: {label: *middle, is: <middle>, has: "[a dip|its minimum|a trough] <middle>"}
    end: {label: *end, is: <end>, has: "[a dip|its minimum|a trough] <end>"}

rise_place:
  ask: <where> does {x} [<rise>|jump|step up][| most| fastest]?|<where> does the [rise|increase|jump|change|shift] in {x} [happen|occur|take place]?
  answers:
    start: {label: *start, does: <rise> <start>, has: "[a rise|an increase|a jump] <start>"}
    middle: {label: *middle, does: <rise> <middle>, has: "[a rise|an increase|a jump] <middle>"}
    end: {label: *end, does: <rise> <end>, has: "[a rise|an increase|a jump] <end>"}

fall_place:
  ask: <where> does {x} [<fall>|step down][| most| fastest]?|<where> does the [fall|decrease|drop|change|shift] in {x} [happen|occur|take place]?
  answers:
    start: {label: *start, does: <fall> <start>, has: "a [fall|decrease|drop] <start>"}
    middle: {label: *middle, does: <fall> <middle>, has: "a [fall|decrease|drop] <middle>"}
    end: {label: *end, does: <fall> <end>, has: "a [fall|decrease|drop] <end>"}
