period_statistic:
  ask:
    plain: "What was the {statistic} [value|reading] {period:at}?"
    brief: "{Statistic} {period:at}?"
    formal: "[Considering only|Restricting attention to] {period}, what is the {statistic} of the <values>?"
    casual: "[I only care about {period}. What was the {statistic} then?|Could you pull out the {statistic} for {period}?|What did we get as the {statistic} {period:at}?]"
    exercise: "[Select|Extract|Isolate] the <values> that belong to {period}, and [find|report] their {statistic}."
    reserved: "Which figure belongs in the ledger as the {statistic} for {period}?"
  why: "[There are {count} <values> {period:at}, from {start} to {end}|That period holds {count} <values>, starting {start:at}]. [They add up to {total:bare}, so the {statistic} is {total:bare} / {count}, or {answer:about}|Their {statistic} is {answer}, {reached:at}|Among them, the {statistic} of {answer} is reached {reached:at}|Their {statistic} is {answer}, which {tied} of them share]."
  say: "[The {statistic} {period:at} was|For {period}, the {statistic} comes to|The {statistic} for {period} is] <about> {answer}."

ranked_period:
  ask:
    plain: "Of {periods}, which had the {rank} {statistic}?"
    brief: "Which of {periods} has the {rank} {statistic}?"
    formal: "Among {periods}, which recorded the {rank} {statistic} value?"
    casual: "[Looking just at|Sticking to] {periods}, which one [comes out with|ended up with] the {rank} {statistic}?"
    exercise: "<calculate> the {statistic} for each of {periods}, and name the {unit} for which it is {rank}."
    reserved: "In a league table of {periods} by their {statistic}, which is {rank}?"
  why: "[{Unit} by {unit}, the {statistic} is|Taking the {statistic} of each {unit} in turn gives|In date order, the {unit}s come out at] {each}. [The {rank} of these is {own}, {answer:at}|Of those, the {rank} is {own}, which belongs to {answer}]."
  say: "[The {unit} with the {rank} {statistic} was {answer}|The {rank} {statistic} came {answer:at}][|, at {own}]."

periods_beyond:
  ask:
    plain: "How many of {periods} had their {statistic} {side} {limit}?"
    brief: "In how many of {periods} is the {statistic} {side} {limit}?"
    formal: "For how many of {periods} does the {statistic} lie {side} {limit}?"
    casual: "[We flag any {unit} whose {statistic} is {side} {limit}. How many flags for {periods}?|Out of {periods}, how many came in with the {statistic} {side} {limit}?]"
    exercise: "Count how many of {periods} have their {statistic} {side} {limit}."
    reserved: "Of {periods}, how many would a filter for {statistic} {side} {limit} let through?"
  why: "[{Unit} by {unit}, the {statistic} is|The {statistic} of each {unit}, in order, is|Grouping by {unit} and taking the {statistic} gives] {each}. [That puts {answer} of the {count} {unit}s {side} {limit}|So the {statistic} is {side} {limit} for {answer} of the {count} {unit}s][|: {met}]."
  say: "[The {statistic} was {side} {limit} for {answer} of the {count} {unit}s|The count is {answer}, out of {count} {unit}s]."

higher_period:
  ask:
    plain: "[Was the <mean> higher {first:at} or {second:at}?|Which had the higher <mean>, {first} or {second}?]"
    brief: "Higher mean: {first} or {second}?"
    formal: "Of {first} and {second}, which period shows the greater mean level?"
    casual: "[Settle a bet: on average, did it run higher {first:at} or {second:at}?|Which comes out on top on average, {first} or {second}?]"
    exercise: "[Compare|Contrast] the mean for {first} with that for {second}, and state which is larger."
    reserved: "Put {first} head to head with {second}. Whose average wins?"
  short: "Higher mean: {first} (former) or {second} (latter)?"
  why: "[The <values> average {mean_1} {first:at} and {mean_2} {second:at}|For {first} the mean is {mean_1}, and for {second} it is {mean_2}]."
  answers:
    first:
      word: former
      option: ["The former", "The period named first"]
      say: "[The <mean> was higher {first:at} than {second:at}|On average, {x} ran higher {first:at} than {second:at}]."
    second:
      word: latter
      option: ["The latter", "The period named second"]
      say: "[The <mean> was higher {second:at} than {first:at}|On average, {x} ran higher {second:at} than {first:at}]."
    close:
      say: "[There is next to nothing between them|It is practically a tie|The two are too close to call][: the means are {mean_1} and {mean_2}|]."

period_change:
  ask:
    plain: "By how much did the <mean> change from {first} to {second}? [Give a fall as a negative number|Use a minus sign for a decrease]."
    brief: "Mean for {second} minus mean for {first}?"
    formal: "What is the signed change in the mean level between {first} and {second}?"
    casual: "How far up or down was the average {second:at}, compared with {first}? [Minus means down|Make it negative if it dropped]."
    exercise: "<calculate> the mean for {first} and for {second}, and subtract the earlier from the later."
    reserved: "Taking {first} as the baseline, what is the net movement of the average by {second}?"
  after:
    higher_period: "[And what is the later mean minus the earlier one|How big is the change from the earlier to the later, with its sign]?"
  why: "[The mean is {mean_1} {first:at} and {mean_2} {second:at}|{X} averages {mean_1} {first:at}, and then {mean_2} {second:at}]. It {answer:rose_fell}, and the change is {mean_2:term} - {mean_1:term} = {answer}."
  say: "The <mean> {answer:rose_fell}[ from {mean_1} to {mean_2}, a change of|: the net change is] {answer}."

period_percent_change:
  ask:
    plain: "By what percentage did the <mean> change from {first} to {second}? [Give a fall as a negative number|Use a minus sign for a decrease]."
    brief: "Percent change in mean, {first} to {second}?"
    formal: "Relative to {first}, what is the signed percentage change in the mean for {second}?"
    casual: "In percent, how did the average for {second} compare with {first}? [Minus means down|Make it negative if it dropped]."
    exercise: "<calculate> the means for {first} and {second}, and express the change as a percentage of the earlier one."
    reserved: "What growth rate, in percent, takes the average for {first} to that for {second}?"
  after:
    period_change: "[And what is that in percent|What does that come to as a percentage of the earlier mean|How much is that in relative terms, as a percentage]?"
    higher_period: "What is the percentage change from the earlier of the two to the later?"
  why: "The [mean|average] {answer:rose_fell} from {mean_1} {first:at} to {mean_2} {second:at}. [The difference is|That is a change of] {mean_2:term} - {mean_1:term} = {change:bare}, and {change:bare} / {mean_1:bare} is {answer:about}."
  say: "The <mean> {answer:rose_fell}[ from {mean_1} to {mean_2}, a change of|: the relative change is] <about> {answer}."

extreme_weekday:
  ask:
    plain: "[Which day of the week has the {rank} <mean>?|On which day of the week is {x} {rank} on average?]"
    brief: "Day of the week with the {rank} mean?"
    formal: "When the <values> are grouped by day of the week, which day yields the {rank} mean?"
    casual: "[I'm planning next week's rota. Which day tends to be {rank}, on average?|Averaged out, what day of the week runs {rank}?]"
    exercise: "Average the <values> for each day of the week, and [name|identify] the day with the {rank} result."
    reserved: "Monday to Sunday, which day takes the title for {rank} average?"
  why:
    - "[From Monday to Sunday, the means are|Grouped by day of the week, starting with Monday, the averages are] {each}. [The {rank} is {answer}, at {best}|That makes {answer} the {rank}]."
    - "[With each day of the week averaged separately|Across all the weeks], {answer} is {rank}, at {best}. [The runner-up is {next_at}, at {next_best}|Next comes {next_at}, with {next_best}][|, and {opposite_at} is at the other end, with {opposite}]."
  say: "[The day with the {rank} <mean> is {answer}|On average, {x} is {rank} on {answer}][|, at {best}]."

extreme_month:
  ask:
    plain: "[Across the years, which calendar month has the {rank} <mean>?|In which month of the year is {x} {rank} on average?]"
    brief: "Month of the year with the {rank} mean?"
    formal: "When all years are pooled, which calendar month yields the {rank} mean?"
    casual: "[What time of year does this run {rank}? Give me the month, going by averages.|Year in, year out, which month averages {rank}?]"
    exercise: "Group the <values> by calendar month, ignoring the year, and [name|identify] the month with the {rank} mean."
    reserved: "Which page of the calendar holds the {rank} long-run average?"
  why: "[With the years pooled|When each calendar month is averaged over the years], {answer} is {rank}, at {best}. [The runner-up is {next_at}, at {next_best}|Next comes {next_at}, with {next_best}][|, and {opposite_at} is at the other end, with {opposite}]."
  say: "[The month with the {rank} <mean> is {answer}|On average, {x} is {rank} in {answer}][|, at {best}]."

extreme_hour:
  ask:
    plain: "[At what time of day is {x} {rank} on average?|Which hour of the day has the {rank} <mean>?]"
    brief: "Hour of day with the {rank} mean?"
    formal: "At which hour is the mean diurnal profile {rank}?"
    casual: "[On an average day, what time does this get {rank}?|I'm scheduling a job around this. What hour is {rank}, averaged over the days?]"
    exercise: "Average the <values> for each hour of the day, and [state|report] the hour with the {rank} result."
    reserved: "Around the clock, where does the average day sit {rank}?"
  why: "[Averaged over the days|Grouped by hour of the day], {x} is {rank} at {answer}, with a mean of {best}. [The runner-up is {next_at}, with {next_best}|Next comes {next_at}, at {next_best}][|, while the other extreme is {opposite}, at {opposite_at}]."
  say: "[On average, {x} is {rank} at|The hour with the {rank} <mean> is|The average day is at its {rank} at] {answer}."

weekend_gap:
  ask:
    plain: "What is the weekend <mean> minus the weekday <mean>?"
    brief: "Weekend mean minus weekday mean?"
    formal: "What signed difference results when the mean for Monday to Friday is subtracted from that for Saturday and Sunday?"
    casual: "How much higher or lower are weekends than weekdays, on average? [Minus means lower|Go negative if they're lower]."
    exercise: "Separate the weekend <values> from the rest, average each group, and subtract the weekday mean from the weekend mean."
    reserved: "What premium do Saturdays and Sundays carry over the working week, counting a discount as negative?"
  why: "[The {count_2} weekend <values> average {weekends}, and the {count_1} weekday ones {weekdays}|Saturdays and Sundays average {weekends}, against {weekdays} from Monday to Friday]. Weekends are {answer:higher_lower}, and the difference is {weekends:term} - {weekdays:term} = {answer}."
  say: "[Weekends are {answer:higher_lower} on average|The weekend <mean> is the {answer:higher_lower} one]: the difference [is|comes to] {answer}."

hours_statistic:
  ask:
    plain: "What is the {statistic} of the <values> between {opens} and {closes}, {days}?"
    brief: "{Statistic} from {opens} to {closes} {days}?"
    formal: "For observations timed from {opens} to {closes} {days}, what is the {statistic} value?"
    casual: "[My shift runs from {opens} to {closes}. What's the {statistic} during those hours, {days}?|Ignoring everything outside {opens} to {closes}, what's the {statistic} {days}?]"
    exercise: "[Filter the data to|Keep only] the hours from {opens} to {closes} {days}, and [find|report] the {statistic}."
    reserved: "Within the slot from {opens} to {closes} {days}, what {statistic} is on record?"
  why: "[There are {count} <values> from {opens} to {closes} {days}|Those hours hold {count} of the {n} <values>]. [They add up to {total:bare}, so the {statistic} is {total:bare} / {count}, or {answer:about}|Their {statistic} is {answer}, {reached:at}|Among them, the {statistic} of {answer} is reached {reached:at}|Their {statistic} is {answer}, which {tied} of them share]."
  say: "[Between {opens} and {closes} {days}, the {statistic} is|The {statistic} for those hours is|In that slot the {statistic} comes to] <about> {answer}."

too_coarse:
  like: [extreme_hour]
  why: "[Comparing hours would take several readings within each day|An hourly profile can only be built from readings taken at different times of day]."
  answers:
    not_in_data:
      say: "[This data has only one value every {per}, so it is too coarse to show the time of day|With one value every {per}, I can't tell which hour is {rank}|The hour can't be recovered from <values> that come only once every {per}]."

outside_period:
  like: [period_statistic]
  why: "[The <values> run only from {start} to {end}|The record starts {start:at} and ends {end:at}]."
  answers:
    not_in_data:
      say: "[The data does not reach {period}|There are no <values> for {period} here|That period is not covered][.|. The series stops {end:at}.|, so I can't give its {statistic}.]"
