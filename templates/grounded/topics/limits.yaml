# Questions that the data cannot answer, or that assume something untrue. `like` borrows another family's questions.
absent_spike:
  like: [spike_position, spike_size]
  why: "The three sharpest blips stick out from their neighbours by {tallest}, so none is far ahead of the rest."
  answers:
    false_premise:
      say: "[I don't see a spike here|There is no isolated outlier in {x}|Actually, no single <value> stands apart from its neighbours][.|, so there is nothing to point to.]"

absent_shift:
  like: [level_shift_position, level_shift_size]
  why: "<in_four>, {x} averages {means}, and any change from one part to the next is small or gradual."
  answers:
    false_premise:
      say: "[I can't find a level shift in {x}|The question presumes a level shift, but there is none|In fact, {x} never jumps to a new level][.| within <window>.]"

absent_cycle:
  like: [period, amplitude, cycle_count]
  why: "With the trend removed, the best match between {x} and a shifted copy of itself has a correlation of only {echo}."
  answers:
    false_premise:
      say: "[There is no cycle to measure[| in these {n} <values>]|{X} has no regular cycle, so there is nothing to measure|That assumes a repeating pattern, and I don't find one[| here]]."

absent_gap:
  like: [first_gap_position, longest_gap]
  answers:
    false_premise:
      say: "[Nothing is missing from {x}|There is no gap in this data|In fact, {x} has no gaps]: [all {n} <values> are present|there is a value at each of the {n} positions], from {start} to {end}."

wrong_direction:
  ask:
    plain: "[Why does {x} trend {claimed}?|How strong is the {claimed} trend in {x}?]"
    brief: "Size of the {claimed} trend?"
    formal: "What is the [magnitude|extent] of the {claimed} trend in {x}?"
    casual:
      - "I [hear|gather|was told] this has been trending {claimed}. By how much?"
      - "Everyone keeps talking about the {claimed} trend here. How dramatic is it?"
    exercise: "[Quantify|Measure] the {claimed} trend of {x}."
    reserved: "How far has the {claimed} march of {x} carried it?"
  why: "<in_four>, {x} averages {means}."
  answers:
    false_premise:
      say: "[The trend is actually {actual}, not {claimed}|It is the other way round: {x} trends {actual}|That premise is mistaken, since the trend is {actual}][.|, from <about> {start} to {end}.]"

outside_window:
  like: [value_at]
  answers:
    not_in_data:
      say: "[That lies beyond the end of this data|I can't read that off, as the data stops earlier|That point is not covered here][. The {n} <values> run from {start} to {end}.|. The last <value> is {closing}, {end:at}.|, so any figure would be a forecast rather than an observation.]"

unknown_cause:
  ask:
    plain: "What caused the {extreme} {at:at}?"
    brief: "Cause of the {extreme} {at:at}?"
    formal:
      - "To which [external factor|circumstance|underlying mechanism] is the {extreme} {at:at} attributable?"
      - "Kindly furnish a root-cause explanation for the {extreme} {at:at}."
    casual:
      - "[Any idea what was behind|Who or what is responsible for|What on earth led to] the {extreme} {at:at}?"
      - "People keep pestering me about the {extreme} {at:at}. What triggered it?"
    exercise: "<identify> the real-world event that produced the {extreme} {at:at}."
    reserved: "Tell me the story behind the {extreme} {at:at}."
  why: "All that {x} shows is a reading of {value} there, against a mean of {level}."
  answers:
    not_in_data:
      say:
        - "[The numbers alone don't reveal the cause|The data shows what happened, but not why|I can't tell that from these <values>]. [You would need|It would take|Finding out requires] [other records from that time|background information, such as logs or news|knowledge of the circumstances|context that is not included here]."
        - "I can confirm the {extreme}, at {value}, but [any explanation would be speculation|its cause is not in this data|naming a reason would be guesswork]."

absent_channel:
  ask:
    plain: "How closely does {x} follow the {other}?"
    brief: "Correlation with the {other}?"
    formal: "What is the correlation between {x} and the {other} over the same interval?"
    casual:
      - "Does this go up and down with the {other}?"
      - "I have a hunch this is tied to the {other}. Is it?"
    exercise: "<calculate> the correlation of {x} with the {other}."
    reserved: "How much of {x} does the {other} account for?"
  answers:
    not_in_data:
      say: "[The {other} is not in this data|I have only one series here, and no figures for the {other}|No measurements of the {other} were provided], so [I can't compare them|that cannot be worked out|the comparison is impossible][.|; please send that series too.]"
