# Names may be in lower case, so no sentence starts with one.
odd_one_out:
  ask:
    plain: "[Which channel is the odd one out?|Which of these series does not move with the rest?|One channel behaves differently from the others. Which is it?]"
    brief: "[Odd one out?|Which channel doesn't fit?|Channel out of step?]"
    formal: "[Which variable departs from the pattern common to the remainder?|Which of the monitored quantities fails to conform to the collective behaviour?|Disregarding differences of scale, which series is inconsistent with its peers?]"
    casual: "[Which of these is doing its own thing?|Is one of them marching to a different drum? Which?|I suspect one of these isn't keeping in step with the pack. Can you spot it?|Who's the black sheep here?]"
    exercise: "<identify> the [channel|series|variable] [whose fluctuations do not match those of the others|that does not belong with the rest|that breaks the shared pattern]."
    reserved: "If one channel had to be struck off for not following the crowd, which would go?"
  why:
    - "[{two}Two of the channels correlate with each other at {weakest}|{more}All but one of the channels correlate with each other at {weakest} or more|{more}Most of the channels rise and fall together, and even their loosest pair correlates at {weakest}]. The odd one out is {answer}, which [has hardly any link with them (mean correlation {unrelated})|runs opposite to them, with an average correlation of {opposite}|moves against them, with a mean correlation of {opposite}]."
    - "[The exception is|The channel that doesn't fit is] {answer}. Its average correlation with the rest is [{unrelated}, so it goes its own way|{opposite}, so it tends to fall when they rise], [whereas|while] [{two}the other two correlate at {weakest}|{more}the others correlate with each other at {weakest} or more|{more}the others all agree with one another at {weakest} or better]."
  say: "[The odd one out is|The channel that doesn't fit is|The exception is|The one out of step with the rest is|The series that breaks the pattern is|All of them move together except] {answer}[|, which goes its own way (mean correlation {unrelated})|, which runs opposite to the rest (mean correlation {opposite})]."

absent_odd_one:
  like: [odd_one_out]
  why: "[Even the least similar pair, {a} and {b}, has a correlation of {weakest}|The lowest correlation between any two is {weakest}, for {a} and {b}]."
  answers:
    false_premise:
      say: "[None of them stands apart|There is no odd one out|I can't single any of them out|Actually, no channel breaks ranks][: they all rise and fall together|, since all of them follow the same pattern|. Apart from scale and noise, they tell the same story]."

moves_with:
  ask:
    plain: "[Which other channels move together with {a}?|Which of the other series rise and fall with {a}?|What moves in step with {a}?]"
    brief: "[What moves with {a}?|Channels tracking {a}?]"
    formal: "[Which variables, if any, exhibit a strong positive association with {a}?|With which of the remaining quantities does {a} co-vary closely?]"
    casual: "[When {a} goes up or down, what else goes along with it?|I'm watching {a}. Which of the others tag along?|What else wiggles the same way as {a}?]"
    exercise: "[List|Name|Identify] [every channel that fluctuates in unison with|all the series that are strongly correlated with] {a}."
    reserved: "Which channels keep company with {a} through its ups and downs?"
  why: "[The movements of {a} are [shared|matched] by|In this data, {a} moves in step with] {answer}, with [a correlation of {one}|correlations of {several} respectively]. [The strongest link to anything else is weak: {rest}, with {nearest}|Nothing else comes close: next is {nearest}, at {rest}|Beyond that, the largest in size is a weak {rest}, for {nearest}]."
  say: "[The movements of {a} are shared only by {answer}|The ups and downs of {a} are matched by {answer}, and by nothing else|Of the other channels, {a} moves in step with {answer} and no other|In this data, {a} is tracked closely by {answer} alone]."

pair_in_step:
  ask:
    plain: "[Do {a} and {b} move together?|Do {a} and {b} rise and fall at the same times?]"
    brief: "[Is {a} in step with {b}?|Does {a} track {b}?]"
    formal: "[Is there a substantial contemporaneous association between {a} and {b}?|Do the records of {a} and {b} vary in concert?]"
    casual: "[Never mind the others for now: do {a} and {b} go hand in hand?|Would watching {a} give me a decent idea of what {b} is doing at that moment?]"
    exercise: "<decide> whether {a} and {b} [are closely correlated|fluctuate in unison]."
    reserved: "Are {a} and {b} dancing to the same tune?"
  why: "[Over <window>, the correlation of {a} with {b} is {r}|Comparing the pair <value> by <value> gives a correlation of {r}|The correlation between {a} and {b} comes to {r}]."
  answers:
    "yes":
      option: ["Yes", "They move together", "Closely linked"]
      why: "[When one is above its usual level, the other generally is too|The highs and lows of one line up with those of the other]."
      say: "[There is a close link between {a} and {b}|There is a strong correlation between {a} and {b}|In this data, {a} and {b} move together]."
    "no":
      option: ["No", "They go separate ways", "Barely linked"]
      why: "[Knowing one says little about the other at that moment|Their highs and lows do not line up]."
      say: "[There is hardly any link between {a} and {b}|The swings of {a} are not matched by {b}|In this data, {a} and {b} do not move together]."

closest_pair:
  ask:
    plain: "[Which two channels move together most closely?|Which pair of series has the highest correlation?]"
    brief: "[Most correlated pair?|Closest two channels?]"
    formal: "[Between which two variables is the linear association strongest?|Which pair of quantities displays the greatest degree of co-movement?]"
    casual: "[Which two of these look most like twins, scale aside?|If two of these were nearly redundant, which would they be?]"
    exercise: "<identify> the [two channels whose fluctuations are most alike|most strongly correlated pair]."
    reserved: "Out of all the possible couples, which is the best matched?"
  why: "[Of all the pairs, {answer} have the highest correlation, {r}|The closest pair is {answer}, with a correlation of {r}]. [The runners-up, {next_pair}, reach {next}|Next come {next_pair}, at {next}|The next closest pair reaches {next}]."
  say: "[The closest pair is|The tightest link is between|The two most alike are|The strongest correlation is between] {answer}[|, at {r}]."

in_step_when:
  ask:
    plain: "[In which quarter of the data do {a} and {b} move together?|For one quarter of the window, {a} and {b} are in step. Which quarter?]"
    brief: "Which quarter of the data has {a} in step with {b}?"
    formal: "If the record is divided into four equal parts, in which are {a} and {b} closely associated?"
    casual: "[I think {a} and {b} only sync up for a while. Which quarter of the plot is that?|In which quarter of the chart do {a} and {b} lock on to each other?]"
    exercise: "Split the data into four equal parts. <identify> the one in which {a} and {b} [fluctuate in unison|are strongly correlated]."
    reserved: "During which fourth of the record does {a} shadow {b}?"
  why: "<in_four>, the data gives correlations of {each} between the two. [The high one covers|The strong one belongs to the stretch from] {start} to {end}."
  answers:
    first:
      option: ["The first quarter", "First"]
      say: "[In this data, {a} and {b} move together in the first quarter|The link between {a} and {b} is confined to the opening quarter of the window]."
    second:
      option: ["The second quarter", "Second"]
      say: "[In this data, {a} and {b} move together in the second quarter|The link between {a} and {b} is confined to the quarter just before the midpoint]."
    third:
      option: ["The third quarter", "Third"]
      say: "[In this data, {a} and {b} move together in the third quarter|The link between {a} and {b} is confined to the quarter just after the midpoint]."
    fourth:
      option: ["The last quarter", "Fourth"]
      say: "[In this data, {a} and {b} move together in the last quarter|The link between {a} and {b} is confined to the closing quarter of the window]."

leading_channel:
  ask:
    plain: "[Which channel moves first, with others following later?|Some of these series repeat another one after a delay. Which one leads?]"
    brief: "[Which channel leads?|Leading series?]"
    formal: "[Which variable serves as a leading indicator for others in the set?|In which series do the shared fluctuations appear earliest?]"
    casual: "[Some of these seem to be copying each other. Who sets the pace?|If I wanted the earliest warning of the shared swings, which one should I keep an eye on?]"
    exercise: "<identify> the [channel whose movements the others repeat after a lag|series that runs ahead of its followers]."
    reserved: "Which channel is the bellwether?"
  why: "[The leader is|The channel that moves first is|The pace is set by] {answer}. [Its movements reappear|Sliding the series against each other shows its pattern turning up again|Cross-correlation finds its swings echoed] {echoes}."
  say: "[The leader is|The channel that moves first is|The earliest mover is|The shared pattern shows up first in|The pace is set by] {answer}."

follower_delay:
  ask:
    plain: "[How long after {a} does {b} make the same moves{in_steps}?|By how much does {b} lag behind {a}{in_steps}?]"
    brief: "Delay from {a} to {b}{in_steps}?"
    formal: "What is the [latency|time offset] with which {b} reproduces the variations of {a}{in_steps}?"
    casual: "[It looks as if {b} copies {a}. How far behind is it{in_steps}?|How much of a head start does {a} have on {b}{in_steps}?]"
    exercise: "<estimate> the lag of {b} behind {a}{in_steps}."
    reserved: "How much notice does {a} give of a move in {b}{in_steps}?"
  after:
    leading_channel: "[How far behind {a} is {b}|And how long does {b} take to follow {a}]{in_steps}?"
  why: "[As they stand, the two correlate at {r}|Without any shift their correlation is {r}]. [The match is best, at {aligned}, once a delay of {answer} is allowed for|Allowing for a delay of {answer} in {b} raises that to a peak of {aligned}]."
  say: "[The delay from {a} to {b} is|The moves of {a} reach {b} after|The lag of {b} behind {a} is] {answer}."

reading_at_extreme:
  ask:
    plain: "[What was the value of {b} when {a} was at its {extreme}?|When {a} was {extreme}, what did {b} read?]"
    brief: "Value of {b} when {a} is {extreme}?"
    formal: "What value of {b} coincides with the {extreme} observation of {a}?"
    casual: "[Go to the moment when {a} is at its very {extreme}. Where's {b} just then?|Right when {a} hit its {extreme} point, what was {b} showing?]"
    exercise: "<locate> the {extreme} point of {a}, and [read off|report] the simultaneous value of {b}."
    reserved: "Cross-reference the {extreme} entry for {a} with {b}. What is recorded there?"
  why: "[The record shows that {a} is {extreme} {at:at}, where it reads {own}|The {extreme} <value> of {a} is {own}, {at:at}]. [At that same point, {b} shows {answer}|Reading across to {b} gives {answer}|The matching entry for {b} is {answer}]."
  say: "[When {a} is at its {extreme}, {b} stands at|At the {extreme} point of {a}, {b} reads|The value of {b} at that moment is] {answer}."

mean_while_high:
  ask:
    plain: "What is the <mean> of {b} at the times when {a} is above {limit}?"
    brief: "Mean of {b} while {a} exceeds {limit}?"
    formal: "Conditional on {a} exceeding {limit}, what is the mean value of {b}?"
    casual: "[Whenever {a} is over {limit}, what does {b} average?|Only count the moments with {a} above {limit}. What's {b} on average then?]"
    exercise: "[Keep|Select] only the <values> for which {a} exceeds {limit}. <calculate> the mean of {b} over them."
    reserved: "Where does {b} sit, on average, for as long as {a} tops {limit}?"
  why: "[The condition holds at {count} of the {n} points|There are {count} points with {a} above {limit}|Filtering on {a} leaves {count} of the {n} <values>]. [There, {b} adds up to {total:bare}, so its mean is {total:bare} / {count}, or {answer:about}|Over those, {b} averages {answer}][|, against {otherwise} the rest of the time|, compared with {otherwise} elsewhere]."
  say: "[While {a} is above {limit}, {b} averages|The conditional mean of {b} is|At those times the <mean> of {b} is] <about> {answer}."
