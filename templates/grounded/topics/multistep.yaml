# `{once}`, `{claim}` and `{reply}` are empty, and select a phrase.
longest_spell:
  ask:
    plain: "[What is the longest time that {x} stays {side} {limit} without a break{in_steps}?|How long is the longest unbroken stretch {side} {limit}{in_steps}?]"
    brief: "Longest run {side} {limit}{in_steps}?"
    formal: "What is the duration of the longest [continuous excursion|uninterrupted episode] {side} {limit}{in_steps}?"
    casual: "[What's the longest it ever sat {side} {limit} in one go{in_steps}?|How long was its longest streak {side} {limit}{in_steps}?]"
    exercise: "Mark every <value> {side} {limit}. <find> the length of the longest consecutive run{in_steps}."
    reserved: "How long did the most stubborn spell {side} {limit} drag on{in_steps}?"
  why: "[{X} is {side} {limit} in {spells} separate spells. The longest|There are {spells} distinct runs {side} {limit}. The longest|{once}There is just one spell {side} {limit}. It] [begins|starts] {start:at}, and [is over by {end}|is broken {end:at}], so it lasts {answer}."
  say: "[The longest spell {side} {limit} lasts|The longest unbroken stretch {side} {limit} covers|The longest run {side} {limit} lasts] {answer}[|, starting {start:at}]."

alert_fires:
  ask:
    plain: "An alert fires when {wait} <values> in a row are {side} {limit}. [Would it have fired|Does that happen here]?"
    brief: "Ever {wait} in a row {side} {limit}?"
    formal: "A [breach|violation|reportable event] is defined as {wait} or more consecutive observations {side} {limit}. Does the record contain one?"
    casual: "[My pager goes off after {wait} straight readings {side} {limit}. Would this have woken me up?|If I set an alarm for {wait} back-to-back readings {side} {limit}, would it have rung?]"
    exercise: "<decide> whether {x} ever remains {side} {limit} for at least {wait} successive <values>."
    reserved: "A watchdog trips on the condition '{side} {limit}, {wait} samples running'. Does it trip?"
  why: "The longest unbroken run {side} {limit} [has|lasts for] {longest} {readings}[|, starting {start:at}]."
  answers:
    "yes":
      option: ["Yes", "Yes, the condition is met"]
      why: "[That is enough for {wait} in a row|That reaches the {wait} in question]."
      say: "[There is a run of at least {wait} <values> {side} {limit}|{X} stays {side} {limit} for {longest} {readings} in a row]."
    "no":
      option: ["No", "No, the condition is never met"]
      why: "[That falls short of {wait} in a row|That is fewer than {wait}]."
      say: "[There is no run of {wait} <values> {side} {limit}|The longest run {side} {limit} has only {longest} {readings}]."

between_extremes:
  ask:
    plain: "How [much time passes|long is it] between the highest and the lowest <value>{in_steps}?"
    brief: "Time between maximum and minimum{in_steps}?"
    formal: "What interval separates the global maximum from the global minimum{in_steps}?"
    casual: "How far apart in time are the very top and the very bottom{in_steps}?"
    exercise: "<locate> the maximum and the minimum, and work out the time that elapses between them{in_steps}."
    reserved: "How long is the journey from one extreme to the other{in_steps}?"
  why: "[The {early}, {value_1}, comes {at_1:at}, and the {late}, {value_2}, {at_2:at}|{X} reaches its {early} of {value_1} {at_1:at}, and later its {late} of {value_2} {at_2:at}]. [They are {answer} apart|The time between them is {answer}]."
  say: "[The maximum and the minimum are {answer} apart|The two extremes are separated by {answer}|It takes {answer} to get from one extreme to the other][|, with the {early} first]."

fall_after_peak:
  ask:
    plain: "After its highest point, how far does {x} fall at most?"
    brief: "Largest fall from the maximum to a later value?"
    formal: "What is the depth of the decline from the overall maximum to the lowest subsequent observation?"
    casual: "[Once it's topped out, how much does it give back at the worst point?|From the very top, how big is the drop to the lowest point that comes after?]"
    exercise: "<locate> the maximum, then the lowest <value> that follows it, and give the difference."
    reserved: "How deep is the deepest valley beyond the summit, measured from the summit?"
  why: "[{X} peaks at {peak} {at_1:at}|The maximum is {peak}, {at_1:at}]. [From there on, the lowest <value> is {low}, {at_2:at}|Looking only at what follows, it bottoms out at {low} {at_2:at}]. [The fall is|The drop comes to] {peak:term} - {low:term} = {answer}."
  say: "[After the peak, {x} falls at worst by|The deepest drop from the maximum is|From its top to the lowest later point, {x} loses] <about> {answer}."

recovery_time:
  ask:
    plain: "After its lowest point, how long does {x} take to get back above {limit}{in_steps}?"
    brief: "Time from the minimum until above {limit}{in_steps}?"
    formal: "What interval elapses between the overall minimum and the first subsequent observation exceeding {limit}{in_steps}?"
    casual: "Once it hit rock bottom, how long before it was over {limit} again{in_steps}?"
    exercise: "<locate> the minimum, and measure the time until {x} next exceeds {limit}{in_steps}."
    reserved: "How long is the convalescence from the trough to beyond {limit}{in_steps}?"
  why: "[The minimum of {low} comes {at_1:at}|{X} bottoms out at {low} {at_1:at}]. [The first later <value> above {limit} is {at_2:at}|It next passes {limit} {at_2:at}]. [That is {answer} later|The wait is therefore {answer}]."
  say: "[The recovery takes {answer}|{X} is back above {limit} after {answer}|Climbing from the low to above {limit} takes {answer}]."

mean_excess:
  ask:
    plain: "When {x} is {side} {limit}, how far {side} is it on average?"
    brief: "Mean distance from {limit} when {side} it?"
    formal: "Among the observations {side} {limit}, what is the mean distance from that threshold?"
    casual: "[It goes {side} {limit} some of the time. When it does, by how much on average?|Counting only the times it's {side} {limit}, what's the average margin?]"
    exercise: "[Keep|Select] the <values> {side} {limit}, average them, and give the distance of that average from the threshold."
    reserved: "How severe, on average, is a trespass {side} {limit}?"
  why: "[Of the {n} <values>, {count} are {side} {limit}|There are {count} <values> {side} {limit}], [and they average {level}|with a mean of {level}]. [The distance from the threshold is|That leaves a margin of] {larger:term} - {smaller:term} = {answer}."
  say: "[On those occasions {x} is {answer} {side} the threshold on average|The <values> {side} {limit} are <about> {answer} {side} it on average|The mean distance beyond the threshold is {answer}]."

peak_over_mean:
  ask:
    plain: "By what percentage does the <highest> <value> exceed the <mean>?"
    brief: "Peak above mean, in percent?"
    formal: "Expressed as a percentage of the mean, how far above the mean does the maximum lie?"
    casual: "[If I budget for the average, how many percent extra do I need to cover the peak?|How many percent above the average is the very top?]"
    exercise: "<find> the mean and the maximum, and express their difference as a percentage of the mean."
    reserved: "What percentage markup on the average does the peak represent?"
  why: "[The mean is {level}, and the maximum is {peak}, {at:at}|{X} averages {level} and peaks at {peak} {at:at}]. [The excess is|The peak is higher by] {peak:term} - {level:term} = {excess:bare}, and {excess:bare} / {level:bare} is {answer:about}."
  say: "[The peak is <about> {answer} above the <mean>|The maximum exceeds the <mean> by <about> {answer}|At its highest, {x} runs <about> {answer} over its <mean>]."

start_to_end_percent:
  ask:
    plain: "By what percentage does the <mean> of the last {count} <values> differ from that of the first {count}? [Give a fall as a negative number|Use a minus sign for a decrease]."
    brief: "Percent change from the mean of the first {count} to the last {count}?"
    formal: "Taking the mean of the initial {count} observations as the base, what is the signed percentage change to the mean of the final {count}?"
    casual: "Single points are too jumpy, so average the first {count} and the last {count}. What's the percent change? [Minus means down|Go negative if it dropped]."
    exercise: "Average the first {count} <values> and the last {count}. <calculate> the percentage change from the one to the other."
    reserved: "What percentage gain or loss separates the opening {count} entries from the closing {count}, on average?"
  why: "The [mean|average] {answer:rises_falls} from {mean_1} over the first {count} <values> to {mean_2} over the last {count}. [The difference is|That is a change of] {mean_2:term} - {mean_1:term} = {change:bare}, and {change:bare} / {mean_1:bare} is {answer:about}."
  say: "The <mean> {answer:rises_falls}[ from {mean_1} to {mean_2}, a change of|: the relative change is] <about> {answer}."

beats_by_margin:
  ask:
    plain: "Is the <mean> from {start_1} to {end_1} more than {margin} above the <mean> from {start_2} to {end_2}?"
    brief: "Does the mean for {start_1} to {end_1} exceed that for {start_2} to {end_2} by more than {margin}?"
    formal: "Does the mean for {start_1} to {end_1} surpass the mean for {start_2} to {end_2} by more than {margin}?"
    casual: "I reckon the stretch from {start_1} to {end_1} averages over {margin} higher than the one from {start_2} to {end_2}. [Am I right|Does that hold up]?"
    exercise: "<calculate> the mean from {start_1} to {end_1}, subtract the mean from {start_2} to {end_2}, and state whether the result exceeds {margin}."
    reserved: "The hurdle is a lead of {margin} for the average of {start_1} to {end_1} over that of {start_2} to {end_2}. Is it cleared?"
  why: "[The mean is {mean_1} from {start_1} to {end_1}, and {mean_2} from {start_2} to {end_2}|In the order named, the two stretches average {mean_1} and {mean_2}]. [The difference is|Subtracting gives] {mean_1:term} - {mean_2:term} = {gap}."
  answers:
    "yes":
      option: ["Yes", "Yes, the margin is exceeded"]
      say: "[{claim}The <mean> from {start_1} to {end_1} exceeds that from {start_2} to {end_2} by more than {margin}|{reply}[The means are {mean_1} and {mean_2}, which differ by|The two means differ by] more than {margin}]."
    "no":
      option: ["No", "No, the margin is not reached"]
      say: "[{claim}The <mean> from {start_1} to {end_1} exceeds that from {start_2} to {end_2} by less than {margin}|{reply}[The means are {mean_1} and {mean_2}, which differ by|The two means differ by] less than {margin}]."
