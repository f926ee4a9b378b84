grade_strong: "[a strong|a pronounced|a marked|a prominent|a very clear]"
grade_plain: "[a clear|a noticeable|a distinct|a visible]"
grade_faint: "[a weak|a faint|a modest]"
grade_small: "[a small|a slight|a minor]"
named_cycle_hour: "hourly [cycle|pattern|rhythm]"
named_cycle_day: "[daily cycle|daily pattern|daily rhythm|time-of-day pattern]"
named_cycle_week: "[weekly cycle|weekly pattern|weekly rhythm|day-of-week pattern]"
named_cycle_year: "[annual cycle|yearly pattern|yearly cycle|seasonal pattern over the year]"
a_cycle: "[cycle|repeating pattern|recurring pattern]"
repeats: "[repeats|recurs|comes round again]"
calendar_cycle:
  - "{series} [has|follows|shows|displays] {grade} {claim:named_cycle}."
  - "{series} exhibits {grade} {claim:named_cycle}."
  - "{grade} {claim:named_cycle} [runs through|is present in] {series}."
  - "{later}there is also {grade} {claim:named_cycle}."
  - held_out: "{grade} {claim:named_cycle} shapes {series}."
cycle:
  - "{series} [has|shows|contains] {grade} {claim:a_cycle} with a period of <about> {period}."
  - "{grade} {claim:a_cycle} [runs through|is present in] {series}, [repeating|recurring] roughly {period:every}."
  - "{later}there is [also |]{grade} {claim:a_cycle}, which takes <about> {period} to complete."
  - held_out: "{series} carries {grade} {claim:a_cycle} whose crests lie some {period} apart."
rough_cycle:
  - "{series} [has|shows] a pattern that {claim:repeats} roughly {period:every}, though not [exactly|with perfect regularity]."
  - "{series} goes through a loosely {claim:a_rough} of <about> {period}."
a_rough: "[regular cycle|repeating pattern]"
second_calendar_cycle:
  - "[on top of that|in addition|besides this], there is {grade} {claim:named_cycle}."
  - "the series also [has|shows] {grade} {claim:named_cycle}."
  - held_out: "{grade} {claim:named_cycle} is layered over it."
second_cycle:
  - "[a second|another] {claim:a_cycle} has a period of <about> {period}."
  - "there is also a separate {claim:a_cycle} of <about> {period}."
weak_cycle:
  - "{series} [may have|shows hints of|shows some sign of] a recurring {claim:named_cycle}, but the evidence is [weak|not conclusive|limited]."
  - "a recurring {claim:named_cycle} in {series} is possible, though [far from certain|this stretch of data does not establish it]."
weak_plain_cycle: "{series} may have a loose {claim:a_cycle} of <about> {period}, but the evidence is weak."
swing:
  - "within a cycle, values typically span <about> {swing:unit} from lowest to highest."
  - "the distance between a cycle's low and its high averages <about> {swing:unit}."
apparent_cycle:
  - "{series} [appears to follow|seems to have] a recurring {claim:named_cycle}, although the data covers only a few repeats."
  - "the ups and downs [look like|suggest] a recurring {claim:named_cycle}, though the window is too short to be sure."
caption_apparent_cycle: "an apparent {claim:named_cycle}"
late_move:
  - "the very last reading is {claim:far_off}, at {value:unit}."
  - "right at the end, the value {claim:ends_off} to {value:unit}."
far_off_up: "[unusually high|well above the recent level]"
far_off_down: "[unusually low|well below the recent level]"
ends_off_up: "[jumps|rises sharply]"
ends_off_down: "[drops|falls sharply]"
caption_late_move: "{claim:a_late} to {value:unit} at the very end"
a_late_up: "a jump"
a_late_down: "a drop"
swing_change:
  - "the swings {claim:widen} over time, from <about> {early} to {late:unit} between a cycle's low and its high."
  - "a cycle spans <about> {early:unit} early on and {late} near the end, so the swings {claim:widen}."
widen_up: "[widen|grow|get larger]"
widen_down: "[narrow|shrink|get smaller]"
timing_hour:
  - "on average, values are highest [at|around] {high} and lowest [at|around] {low}."
  - "the average day [peaks|tops out] [at|around] {high} and [bottoms out|is at its lowest] [at|around] {low}."
  - "averaged by time of day, the low comes at {low} and the high at {high}."
  - held_out: "the high point of the mean daily profile is {high}, and its trough is at {low}."
timing_weekday:
  - "on average, {high} are the highest and {low} the lowest."
  - "values [tend to be|are typically] highest on {high} and lowest on {low}."
  - held_out: "taken by weekday, the mean peaks on {high} and sags on {low}."
timing_month:
  - "on average, the [high|peak] comes in {high} and the [low|trough] in {low}."
  - "values [tend to be|are typically] highest in {high} and lowest in {low}."
  - held_out: "{high} is the top of the average year, and {low} the bottom."
weekends:
  - "{claim:weekends_are}, averaging {weekend:unit} against {weekday} on weekdays."
  - "{claim:weekends_are}: the mean is {weekday:unit} on working days and {weekend} at weekends."
weekends_are_down: "[weekends are lower|values drop at weekends|the weekend is the low part of the week]"
weekends_are_up: "[weekends are higher|values rise at weekends|the weekend is the high part of the week]"
no_cycle:
  - "[there is|the data shows] {claim:none_repeats}."
  - "{claim:none_repeats} [is apparent|can be detected|emerges]."
none_repeats: "[no regular cycle|no repeating pattern|no clear periodicity|no evident seasonality]"
caption_calendar_cycle: "{grade} {claim:named_cycle}"
caption_cycle: "{grade} {claim:a_cycle} [of|with a period of] <about> {period}"

shift_event:
  - "{time:at}, the level {claim:jumps} from <about> {before} to {after:unit}."
  - "there is [also |]{claim:a_shift} {time:at}, from <about> {before} to {after:unit}."
shift_events:
  - "the level {all:changes_abruptly}; the clearest case is {claim:a_shift} {time:at}, from <about> {before} to {after:unit}."
changes_abruptly: "[changes abruptly more than once|makes repeated sudden moves]"
caption_shift_events: "{all:abrupt_changes}"
abrupt_changes: "[abrupt changes of level|sudden jumps between levels]"
a_spike_up: "[a spike|a sharp spike|a brief spike|a sudden spike]"
a_spike_down: "[a dip|a sharp dip|a brief dip|a sudden dip|a short-lived drop]"
spikes_verb_up: "[spikes|shoots up|leaps]"
spikes_verb_down: "[dips|plunges|drops]"
spike:
  - "{claim:a_spike} {time:at} [reaches|takes the value to] {value:unit}, <about> {size} {side} the surrounding level."
  - "{time:at}, {series} briefly {claim:spikes_verb} to {value:unit} and then [comes back|returns]."
  - "{claim:a_spike} to {value:unit} stands out {time:at}."
  - "{extreme}the [clearest|most obvious] [anomaly|outlier] is {claim:a_spike} to {value:unit} {time:at}."
  - held_out: "{claim:a_spike} interrupts {series} {time:at}, touching {value:unit}."
spikes:
  - "{extreme}{series} has [{count}|{some}] {all:many_spikes}; the [largest|biggest|most pronounced] reaches {value:unit} {time:at}."
  - "[{count}|{some}] {all:many_spikes} stand out[{pair},|{more}, including those] reaching {early_value:unit} {early:at} and {late_value} {late:at}."
  - held_out: "[{count}|{some}] {all:many_spikes} punctuate {series}; the one {time:at} reaches {value:unit}."
many_spikes_up: "[sharp spikes|brief spikes|upward spikes|short-lived peaks]"
many_spikes_down: "[sharp dips|brief dips|downward spikes|short-lived drops]"
many_spikes_both: "[sharp spikes and dips|brief outliers|short-lived excursions]"
weak_spike:
  - "the value of {value:unit} {time:at} {claim:may_be_odd}."
  - "one reading, {value:unit} {time:at}, {claim:may_be_odd}."
may_be_odd: "[is somewhat unusual for its surroundings|stands out a little, though it may be chance|could be a mild outlier]"
no_spike:
  - "[there are|the series has] {claim:no_outliers}."
  - "{claim:no_outliers} [stand out|are evident]."
no_outliers: "[no isolated spikes|no obvious outliers|no sudden one-off spikes or dips]"
caption_spike: "{claim:a_spike}[ {time:at}| to {value:unit} {time:at}|]"
caption_spikes: "[{count} |{some} |]{all:many_spikes}"

habit:
  - "{series} [is marked by|has] {claim:repeated}, the most extreme of which reaches {value:unit} {time:at}."
  - "there are {claim:repeated}, going as far as {value:unit} {time:at}."
repeated_up: "[repeated sharp peaks|recurring spikes|a number of narrow peaks]"
repeated_down: "[repeated sharp dips|recurring downward spikes|a number of narrow dips]"
caption_habit: "{claim:repeated}"

frozen:
  - "from {first} to {last}, the value {claim:is_stuck} at {value:unit}."
  - "for {length}, starting {first:at}, {series} {claim:is_stuck} at {value:unit}."
frozen_too: "over the same stretch, {series} {claim:is_stuck} at {value:unit}."
is_stuck: "[stays fixed|is stuck|remains constant|is frozen]"
caption_frozen: "{claim:a_frozen} [lasting {length}|from {first} to {last}]"
a_frozen: "[a completely flat stretch|a run of identical values]"

spread:
  - "{series} {claim:becomes} from [around|about] {time}: the average move between readings goes from {early} to {late:unit}."
  - "{claim:volatility} after [around|about] {time}, when the mean step-to-step change becomes {late:unit} instead of {early}."
  - held_out: "successive readings differ by {early:unit} on average before {time} and by {late} afterwards, so {series} {claim:becomes}."
becomes_up: "[becomes more volatile|grows noisier|turns choppier|gets more erratic]"
becomes_down: "[becomes calmer|grows quieter|settles down|gets less volatile]"
volatility_up: "[volatility is higher|the fluctuations are larger|short-term variability is greater]"
volatility_down: "[volatility is lower|the fluctuations are smaller|short-term variability is reduced]"
caption_spread: "{claim:a_spread}"
a_spread_up: "[greater volatility later on|larger fluctuations in the later part|an increase in volatility]"
a_spread_down: "[lower volatility later on|smaller fluctuations in the later part|a decrease in volatility]"

high_when: "[ {high_time:at}|{high_tied}]"
low_when: "[ {low_time:at}|{low_tied}]"
high_aside: "[ ({high_time})|{high_tied}]"
low_aside: "[ ({low_time})|{low_tied}]"
extremes:
  - "the highest value is {high:unit}<high_when>, and the lowest is {low}<low_when>."
  - "the maximum is {high:unit}<high_when>, and the minimum is {low}<low_when>."
  - "[values|readings|individual values] [range|extend] from {low}<low_aside> to {high:unit}<high_aside>."
  - "{series} [peaks|tops out] at {high:unit}<high_aside> and bottoms out at {low}<low_aside>."
  - "the extremes are a low of {low:unit}<low_when> and a high of {high}<high_when>."
  - held_out: "the top reading is {high:unit}<high_aside> and the bottom one {low}<low_aside>."
highest:
  - "the [highest value|maximum|largest reading] is {high:unit}<high_when>."
  - "at its highest, {series} reaches {high:unit}<high_when>."
lowest:
  - "the [lowest value|minimum|smallest reading] is {low:unit}<low_when>."
  - "{series} goes as low as {low:unit}<low_when>."
bulk:
  - "the middle half of the values lies between {q1} and {q3:unit}."
  - "the standard deviation is <about> {std:unit}."
  - "the quartiles are {q1} and {q3:unit}."
  - held_out: "the interquartile band stretches from {q1} to {q3:unit}."
latest:
  - "the [latest|final|most recent] value, {value:unit}, is {claim:off_centre}."
off_centre_up: "[well above average|on the high side]"
off_centre_down: "[well below average|on the low side]"
negative:
  - "[values|readings] {claim:go_negative} {share} of the time."
  - "<about> {share} of the [values|readings] {claim:are_negative}."
go_negative: "[are negative|go negative]"
are_negative: "are negative"

absent: "missing"
one_missing: ["a single value is {claim:absent}, {first:at}.", "the reading for {first} is {claim:absent}."]
one_gap:
  - "a run of {count} values is {claim:absent}, from {first} to {last}."
  - "the record has {claim:a_gap} of {length}, starting {first:at}."
  - held_out: "data is {claim:absent} from {first} through {last}."
a_gap: "[a gap|a break|an interruption]"
gaps:
  - "in all, {count} values ({share}) are {claim:absent}, in {gaps} separate gaps; the {longest} lasts {length} and starts {first:at}."
  - "the record is {claim:incomplete}, with {gaps} gaps, the {longest} of which runs from {first} to {last}."
  - "the record has {count} {claim:absent} values, in {gaps} gaps of up to {length}."
holes: ["there are {count} {claim:absent} values, none of them next to another.", "the record is {claim:incomplete}: it lacks {count} isolated readings."]
incomplete: "[incomplete|not complete]"
caption_gaps: "{claim:some_missing}"
some_missing: "[missing values|some missing data]"

together_close: "[move together very closely|track each other closely|rise and fall almost in unison|are strongly correlated]"
together_fair: "[tend to move together|are clearly correlated|broadly rise and fall together]"
together_slight: "[are moderately correlated|move together to some extent|show a modest positive association]"
opposed_close: "[move in opposite directions|are close to mirror images|are strongly anticorrelated]"
opposed_fair: "[tend to move in opposite directions|are negatively correlated|are inversely related]"
opposed_slight: "[have a moderate negative correlation|show a modest inverse relationship]"
with_r: "[, with a correlation of {r}| (correlation {r})| (r = {r})]"
positive:
  - "{a} and {b} {claim:together}<with_r>."
  - held_out: "a coefficient of {r} indicates that {a} and {b} {claim:together}."
closest:
  - "the strongest positive correlation is between {a} and {b}, which {claim:together_plain}<with_r>."
  - "no channels follow each other more closely than {a} and {b}: they {claim:together_plain}<with_r>."
another_pair: "[likewise|similarly|separately], {a} and {b} {claim:together_plain}<with_r>."
together_plain_close: "[track each other closely|rise and fall largely in unison]"
together_plain_fair: "[tend to move together|broadly rise and fall together]"
together_plain_slight: "move together to some extent"
negative_pair: "{a} and {b} {claim:opposed}<with_r>."
all_together:
  - "all the channels {claim:all_move}; even the weakest pair, {a} and {b}, has a correlation of {r}."
  - "the channels {claim:all_move} as a group, with no pairwise correlation below {r}."
all_move: "[move together|rise and fall together]"
shared_trend:
  - "[much of that comes from their trends|that mostly reflects their trends], since their step-to-step changes correlate at only {r}."
lead:
  - "{a} {claim:leads} {b} by {lag}; at that [lag|offset|delay] their correlation is {r}."
  - "{b} {claim:follows} {a} with a delay of {lag} (correlation {r} once they are aligned)."
  - held_out: "what happens in {a} {claim:shows_up} in {b} {lag} later, with a lagged correlation of {r}."
inverse_lead: "{b} {claim:follows} {a} by {lag}, but moves in the opposite direction (correlation {r} at that lag)."
leads: "[leads|runs ahead of|precedes]"
follows: "[follows|trails]"
shows_up: "[shows up|reappears]"
apart:
  - "{a} {claim:is_apart}."
is_apart: "[is largely uncorrelated with the rest|shows little correlation with any other channel|mostly goes its own way]"
unrelated:
  - "{a} and {b} {claim:are_unrelated}<with_r>."
are_unrelated: "[are essentially uncorrelated|show little linear relationship|hardly move together at all]"
loose: "the correlation between {a} and {b} is {r}, which {claim:is_unsure}."
is_unsure: "[is not firm evidence of a link|could be coincidence in a sample like this]"
all_unrelated: "the channels {claim:are_unrelated}; the strongest correlation, between {a} and {b}, is only {r}."
all_loose: "the strongest correlation is {r}, between {a} and {b}, and even that {claim:is_unsure}."
