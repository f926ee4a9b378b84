mean:
  ask:
    plain: "What is the <mean> of {x}?"
    brief: "[Mean?|Average?|Mean value?]"
    formal:
      - "What is the arithmetic mean of the [observed|recorded|available] values?"
      - "Summarise the central tendency of {x} by its arithmetic mean."
    casual:
      - "[What does this average out to?|What's the average here?|What's this like on average?]"
      - "Boil this down to one ballpark average for me, would you?"
    exercise: "<calculate> the <mean> of the <values>."
    reserved: "At what height would {x} balance, if every point weighed the same?"
  after:
    median: "[And the mean?|How about the average?]"
    maximum: "And what is it on average?"
  why: &sum
    - "The <values> are {listed}. They add up to {added:bare}, so the mean is {added:bare} / {count}, or {answer:about}."
    - "The {count} <values> [add up to|sum to|total] {total:bare}, so the <mean> is {total:bare} / {count}, or {answer:about}."
  say: "[The <mean> is|{X} averages|On average the <values> come to|The <mean> works out at] [|<about> ]{answer}."

median:
  ask:
    plain: "What is the median of {x}?"
    brief: "[Median?|Median value?]"
    formal:
      - "What is the [median|50th percentile] of the [observed|recorded] values?"
      - "Provide the median as a robust indicator of location."
    casual:
      - "If I [sorted|ranked|lined up] all of the <values>, what would be in the middle?"
      - "I want a figure that freak values can't skew. What's the median of the whole thing?"
    exercise: "<find> the median of the <values>."
    reserved: "Which level has as many points of {x} above it as below it?"
  after:
    mean: "[And the median?|What about the median?]"
  say: "[The median is|The median comes to] [|<about> ]{answer}."

standard_deviation:
  ask:
    plain: "What is the standard deviation of {x}?"
    brief: "[Standard deviation?|Std?]"
    formal:
      - "What is the population standard deviation of the [observed|recorded] values?"
      - "Express the variability of the sample as a standard deviation."
    casual:
      - "How spread out is this, as a standard deviation?"
      - "I'm normalising this before training a network. What standard deviation should I divide by?"
    exercise: "<calculate> the standard deviation of the <values>."
    reserved: "What is the root-mean-square distance of {x} from its own average?"
  after:
    mean: "And how much do the values spread around that, as a standard deviation?"
  why: "The <values> [centre on|have a mean of] {level}, and their squared distances from it average {variance:bare}. The square root of that gives a standard deviation of <about> {answer}."
  say: "[The standard deviation is|{X} has a standard deviation of] <about> {answer}."

value_at:
  ask:
    plain: "What is the <value> {step:at}?"
    brief: "[Value {step:at}?|Reading {step:at}?]"
    formal:
      - "Which value does {x} [take|record|register] {step:at}?"
      - "Retrieve the observation that was registered {step:at}."
    casual:
      - "[What's the reading|Where does this stand|What does it say] {step:at}?"
      - "I only need one figure. What's the value {step:at}?"
    exercise: "[Read off|Look up|Report] the <value> {step:at}."
    reserved: "Quote the entry of {x} for {step}."
  say: "[The <value> {step:at} is {answer}|{X} [stands at|reads|registers] {answer} {step:at}]."

range_mean:
  ask:
    plain: "What is the <mean> from {first} to {last}[, both included| inclusive|]?"
    brief: "Mean from {first} to {last}?"
    formal:
      - "What is the arithmetic mean over the [interval|segment] from {first} to {last} inclusive?"
      - "Restricting attention to the subinterval from {first} to {last} inclusive, what is the mean?"
    casual:
      - "What does the [bit|stretch|chunk] from {first} through {last} average out to?"
      - "Zoom in on {first} through {last} for me. What's the average there?"
    exercise: "<calculate> the <mean> of the <values> from {first} through {last}."
    reserved: "Crop {x} to run from {first} through {last}. What is its average then?"
  after:
    range_maximum: "And what is the average over that same stretch?"
    range_minimum: "What is the mean over the same interval?"
  why: *sum
  say: "[The <mean> from {first} to {last} is|From {first} to {last}, {x} averages|Over that stretch the <mean> is] [|<about> ]{answer}."

range_maximum:
  ask:
    plain: "What is the <highest> <value> from {first} to {last}[, both included| inclusive|]?"
    brief: "Maximum from {first} to {last}?"
    formal:
      - "What is the maximum over the [interval|segment] from {first} to {last} inclusive?"
      - "Confining the analysis to the span from {first} to {last} inclusive, what is the maximum?"
    casual:
      - "How high does this get from {first} through {last}?"
      - "Forget everything except {first} through {last}. What's the top figure?"
    exercise: "<find> the largest of the <values> from {first} through {last}."
    reserved: "Crop {x} to run from {first} through {last}. What is its peak then?"
  after:
    range_mean: "And how high does it get in that same stretch?"
    range_minimum: "And the highest in the same interval?"
  say: "[The <highest> <value> from {first} to {last} is {answer}|Within that stretch, {x} peaks at {answer}[| {at:at}]]."

range_minimum:
  ask:
    plain: "What is the <lowest> <value> from {first} to {last}[, both included| inclusive|]?"
    brief: "Minimum from {first} to {last}?"
    formal:
      - "What is the minimum over the [interval|segment] from {first} to {last} inclusive?"
      - "Confining the analysis to the span from {first} to {last} inclusive, what is the minimum?"
    casual:
      - "How low does this get from {first} through {last}?"
      - "Forget everything except {first} through {last}. What's the bottom figure?"
    exercise: "<find> the smallest of the <values> from {first} through {last}."
    reserved: "Crop {x} to run from {first} through {last}. What is its floor then?"
  after:
    range_mean: "And how low does it get in that same stretch?"
    range_maximum: "And the lowest in the same interval?"
  say: "[The <lowest> <value> from {first} to {last} is {answer}|Within that stretch, {x} bottoms out at {answer}[| {at:at}]]."

range_change:
  ask:
    plain: "By how much does the value change from {first} to {last}, counting a fall as negative?"
    brief: "Change from {first} to {last}?"
    formal:
      - "What is the signed net change between {first} and {last}?"
      - "State the change from {first} to {last}, with a minus sign for a decrease."
    casual:
      - "Going from {first} to {last}, what's the change, plus or minus?"
      - "Suppose I checked this {first:at} and again {last:at}. What difference would I notice, plus or minus?"
    exercise: "Subtract the <value> {first:at} from the one {last:at}."
    reserved: "What is the net gain or loss of {x} from {first} to {last}?"
  after:
    range_mean: "And what is the net change from the start of that stretch to its end?"
  why: "The value {answer:rises_falls} from {before} {first:at} to {after} {last:at}, so the change is {after:term} - {before:term} = {answer}."
  say: "[The value|{X}] {answer:rises_falls}[ from {before} to {after}, a change of|: the net change is] {answer}."

percent_change:
  ask:
    plain: "By what percentage does the value change from {first} to {last}?"
    brief: "Percent change from {first} to {last}?"
    formal:
      - "What is the relative change, in percent, between {first} and {last}?"
      - "Taking {first} as the reference, what is the percentage change by {last}?"
    casual:
      - "In percent, how much is this up or down going from {first} to {last}?"
      - "My boss only understands percentages. What's the change from {first} to {last}?"
    exercise: "Express the change from {first} to {last} as a signed percentage of the earlier <value>."
    reserved: "What percentage return does {x} post from {first} to {last}?"
  after:
    range_change: "[What is that in percent?|And as a percentage of where it started?]"
  why: "The value {answer:rises_falls} from {before} to {after}. The change is {after:term} - {before:term} = {change:bare}, and {change:bare} / {before:bare} is {answer:about}."
  say: "[The value|{X}] {answer:rises_falls}[ from {before} to {after}, a change of|: the relative change is] <about> {answer}."

share_above:
  ask:
    plain: "What percentage of the <values> are above {threshold}?"
    brief: "[Percentage above {threshold}?|Percent over {threshold}?]"
    formal:
      - "What [percentage|proportion, in percent,] of the <values> [exceed|lie above] {threshold}?"
      - "What is the exceedance frequency, in percent, for a threshold of {threshold}?"
    casual:
      - "In percent, how much of the time is this over {threshold}?"
      - "Say {threshold} is my cutoff. What percentage of the points overshoot it?"
    exercise: "<calculate> the percentage of <values> that are greater than {threshold}."
    reserved: "An alarm sounds above {threshold}. For what percentage of the points is it sounding?"
  why: "{X} is above {threshold} at {above} of its {count} <values>, and {above} / {count} is {answer:about}."
  say: "[<About> {answer} of the <values> [are above|exceed|top] {threshold}|{X} is above {threshold} <about> {answer} of the time]."

higher_half:
  ask:
    plain: "Which half of {x} has the higher <mean>?"
    brief: "[Higher half?|Which half is higher?]"
    formal:
      - "If {x} is [divided|bisected] at its midpoint, which half has the greater mean?"
      - "Is the mean greater in the former half of the sample or in the latter?"
    casual:
      - "On average, which half of this sits higher?"
      - "Treat the two halves as rival teams. Which has the higher average score?"
    exercise: "<identify> the half of {x} whose mean is larger."
    reserved: "Fold {x} down the middle. Which side outweighs the other?"
  why: "The <mean> is {early} before {middle}, and {late} from then on."
  answers:
    first:
      option: [The first half, The earlier half]
      say: "The [first|earlier] half [has the higher mean|is higher on average][|, at {early} against {late}]."
    second:
      option: [The second half, The later half]
      say: "The [second|later] half [has the higher mean|is higher on average][|, at {late} against {early}]."
    close:
      say: "[It is too close to call|Neither really stands out|It is practically a tie]: the halves average [nearly|almost|virtually] the same[|, {early} and {late}]."
      why: "That difference is [tiny|negligible|trivial] beside the standard deviation of {std}."

highest_quarter:
  ask:
    plain: "Which quarter of {x} has the highest <mean>?"
    brief: "[Highest quarter?|Quarter with the highest mean?]"
    formal: "If {x} is [divided|partitioned] into four equal parts, which quarter has the greatest mean?"
    casual:
      - "If I [cut|chop|slice] this into four, which quarter is highest on average?"
      - "If four people each took an equal share of this in turn, whose quarter would average the most?"
    exercise: "<identify> the quarter of {x} whose mean is largest."
    reserved: "Rank four equal slices of {x} by their averages. Which one wins?"
  why: "In order, the four quarters [average|have means of] {means}."
  answers:
    first: {option: [The first quarter, First]}
    second: {option: [The second quarter, Second]}
    third: {option: [The third quarter, Third]}
    fourth: {option: [The fourth quarter, Fourth]}
  say: "The {answer} quarter [has the highest mean|is highest on average|comes out on top]."
