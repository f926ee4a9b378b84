# Phrases that every quiz question can use as <name>. The other files here have an entry for each property of the
# source `textbook`:
#
#   ask      questions that the answers are options for
#   present  yes-or-no questions whose answer is yes, unless the value is `none`; `absent` is the reverse
#   premise  sentences that are true whatever the value, and may stand before a question
#   subject  what `is` and `does` speak of, if not the series
#   topic    completes "Do both series have the same ...?"
#   answers  for each value, what is true of that value and false of every other: as a `label`, or after `is`, `has`
#            or `does`. A comparison of two series has `more` and `less` in place of `first` and `second`.

series: the series|the series|this series|the time series|this time series|the given time series|the signal|this signal|the data|the curve|the plot|the line|the metric|this trace|the sequence|the process|[this|the] [chart|graph|recording|measurement|reading|variable|dataset]|the [sensor reading|temperature|price|load|demand|output|index|traffic|voltage|revenue]
it: it|it|it|the series|the series|the time series|the signal|the data|the curve
pair: the two series|the two series|the two time series|these two series|these time series|the two signals|the two [curves|lines|traces|metrics|sensors|variables|processes|charts]|Series 1 and Series 2|series 1 and 2|these two
they: they|they|the two|the series|the two series
first: Series 1|Series 1|Series 1|series 1|time series 1|the first series|the first [one|signal|time series|curve]|the first
second: Series 2|Series 2|Series 2|series 2|time series 2|the second series|the second [one|signal|time series|curve]|the second
alone: "{name}|{name}|{name} only|only {name}|just {name}"
both: Both|Both of them|Both series|Both time series
neither: Neither|Neither of them|Neither series|Neither one|None of them
alike: "[They are|Both are|The two are] [about|roughly|much] the same|About the same|Neither|No real difference|They are [equal|similar|comparable]|There is no [clear |]difference|Both equally|Neither, they are alike"
which: which series|which series|which time series|which one|which of the two|which of the two [series|time series|signals]|which [signal|curve|line|metric|sensor]|of the two series, which|which

best: "[best |best |most accurately |correctly |][describes|characterizes|matches|fits|summarizes|captures]"
describe: how would you [describe|characterize|classify|summarize|sum up]|what best describes|which [option|term|description|phrase|word|label|of the following|of these] <best>|what can you say about
kind: what [kind|type|sort|form] of|which [kind|type] of
show: show|have|exhibit|display|contain
see: is there|is there|do you see|can you [see|spot|detect|find]|do you [notice|observe]|is there [any |][evidence|sign] of|would you say there is
over: "||| over time| over time| as time goes on| from start to finish| from beginning to end| across the [record|sample|window|period]| over the [whole|observed|entire] [period|window|range]| along the way| throughout"
overall: "|||overall |general |underlying |long-term |long-run |main "
cycle: cycle|periodic oscillation|seasonal pattern|seasonal cycle|periodic component|seasonal component|wave|repeating pattern|cyclical pattern
anomaly: anomaly|anomaly|irregularity|unusual event|abnormality|odd event|anomalous pattern
where: where|when|in which [part|section|portion|third|segment|region]|at what [point|stage]|roughly where|whereabouts
rise: increase|rise|grow|go up|climb
fall: decrease|fall|decline|go down|drop
rising: increasing|rising|growing|going up|climbing
falling: decreasing|falling|declining|going down|dropping
steady: constant|steady|stable|unchanged|the same
roughly: "||roughly |about |more or less |approximately |essentially |fairly |basically "
clear: "||||clear |pronounced |visible |noticeable |distinct |significant |strong |marked |real |discernible "
start: at the [beginning|start]|near the [beginning|start]|early on|in the first [third|part]|in the early part|towards the start
middle: in the middle|[around|near] the [middle|center|midpoint]|halfway through|in the [middle|second|central] third|midway
end: at the end|near the end|late on|in the [last|final] [third|part]|in the late part|towards the end

statement:
  - "[Which|Which one] of the following [statements |descriptions |]is [true|correct|accurate] [of|for|about] {x}?"
  - "[Which statement|Which description|Which of these|Which option|Which caption|What] <best> {x}?"
  - "[What is going on in|What happens in|What do you see in|What can be said about|What stands out in] {x}?"
  - "[Pick|Choose|Select] the [statement|description|summary|sentence] that <best> {x}."
  - "How would you [describe|summarize|characterize] {x}?"
true_or_false: "True or false: {claim}.|{Claim}. [True or false?|Is that true?|Is this statement true or false?]"
agree: "Is it [true|fair to say|correct|likely|plausible|reasonable to say|safe to assume] that {claim}?|Would you [say|agree|conclude] [that |]{claim}?|Does it [look|seem] [like|as if] {claim}?|[A colleague|My manager|A student|Someone] [says|claims|thinks] [that |]{claim}. [Is that right|Do you agree|Are they correct]?|Can we [say|conclude|assume] that {claim}?"
same: "Do {x} [have|share|show|follow|exhibit] [the same|the same|a similar|a common] {topic}?|Is the {topic} [the same|alike|similar] in {x}?"
different: "Do {x} differ in [their |]{topic}?|Is the {topic} different in {x}?"
affirm: Yes|Yes|Yes|Yes|Yes|Yes|Yes, [clearly|definitely|it looks that way|that is right|I think so]|[Definitely|Probably|Correct|Most likely]
deny: No|No|No|No|No|No|No, [not really|not at all|it does not look that way|that is wrong|I do not think so]|[Definitely not|Probably not|Incorrect|Unlikely|Not really|Clearly not]
link: ", |, |, |, |, because |, since |: | - |; |. "
unsure: "[It |]cannot be determined|Not enough information|None of [these|the above]|Impossible to [tell|say]|[Unclear|Inconclusive]|Something else"
lead_in: "[Looking at|Judging by|Based on|From|Given|Going by|Considering] the [plot|data|chart|graph|values|figure|series shown], |[In your view|At a glance|By eye|Overall|On the whole|Roughly speaking|Visually|In general|Just checking|Quick check], "
likely: "likely |likely to be |probably "

# Sentences that say nothing of a series' shape or future.
aside:
  - "[This|The data|The series|The record|The file] [comes from|was collected at|was exported from|was logged by|belongs to|describes] <place>."
  - "[These are|The values are|The chart shows|We track|I am looking at|The plot gives] [hourly|daily|weekly|monthly|quarterly|raw|sampled|historical|simulated] <quantity> [at|for|from] <place>."
  - "<Person> [asked for|is reviewing|will present|wants to understand|has signed off|is responsible for|keeps an archive of|wrote a report on] [these figures|this dataset|the measurements|the analysis|the <quantity>]."
  - "[You are given|Consider|Examine|Look at|Here is|Study|Inspect|Take a look at] the [following|attached|plotted|observed] [data|observations|measurements|values|readings]."
  - "[I need this for|This is part of|It will go into|We are preparing|This came up in] [a homework exercise|an exam|a lab report|a dashboard|the quarterly review|a forecasting model|a capacity plan|a research paper|an audit|a postmortem]."
  - "[The|These|All] figures for <quantity> [are|were|have always been] [measured|recorded|reported|stored|published|estimated] [by <person>|in the usual units|at regular intervals|automatically|by hand|according to the national standard|with calibrated equipment|in local time]."
background:
  - <aside>
  - <aside>
  - "<Place> [was founded|opened|was renamed|was first surveyed|joined the network|was built] in [18|19|19|19]<digit><digit>, and [employs|serves|is run by|is visited by] [about |some |]<digit><digit>0 [people|households|staff|customers|volunteers]."
  - "<Place> [lies|is located|is situated|can be found] [in the north of the country|near the coast|outside the capital|beside a river|in a mountain valley|on the edge of town|in Europe|in the United States|in a rural county|<digit><digit> km from the border]."
  - "[In general|As is well known|In principle|According to the literature|Historically], <quantity> [depends on|is related to|can be influenced by|is discussed together with|is hard to separate from] [the weather|human activity|economic conditions|public policy|<quantity>|many factors|the way it is measured]."
  - "[Background|Note|Context|Source|Remark|Scenario|Definition|Details]: <aside>"
  - "The [record|entry|document|contract|licence|manual] [was filed|was last edited|was approved|is dated|was printed] [on |]20<digit><digit>-0<digit>-1<digit>[| 0<digit>:00:00| 1<digit>:30:00], [under the number|with the reference|as version] <digit><digit>[.|-|]<digit><digit>."
  - "<Person> [said|noted|explained|mentioned|confirmed] that [the meeting|the newsletter|the website|the training course|the canteen menu|the new logo] [would be discussed later|had been well received|is available on request|does not affect the figures|remains as before]."
  - "[Please|You should|Remember to] [use all available information|state your assumptions|treat the data as confidential|take the context into account|give the result in the same units]."
digit: 1|2|3|4|5|6|7|8|9
place: a [|small |large |regional |local ][factory|hospital|supermarket|weather station|power plant|data center|bank|university|ferry port|solar farm|highway sensor|call center|warehouse|city council|laboratory|pumping station|web shop|fire department|cash machine|hotel|railway line|vineyard|harbour|museum|brewery|mine]
quantity: sales|revenue|temperature|electricity consumption|CPU usage|rainfall|traffic volume|latency|pressure|vibration|heart rate|stock price|water level|unemployment|page views|production|humidity|wind speed|occupancy|irradiance|number of incidents|inventory|exchange rate|air quality|cash withdrawals|flow rate
person: "[an|our|the] [analyst|engineer|economist|operator|auditor|instructor]|[a|our|the] [technician|manager|researcher|customer|planner|statistician|supplier|doctor]"

# Words that add nothing, for a model to learn to read past.
filler: actually|really|apparently|seemingly|evidently|basically|arguably|presumably|visibly|broadly|simply|generally|plainly|indeed|perhaps|just|quite|rather|essentially|ultimately|typically|mostly|primarily|predominantly|genuinely|honestly|effectively
tail: " [overall|here|in this case|as plotted|by the look of it|in the data|in the window shown|on the whole|for the most part|in this sample]|, [as the plot shows|judging by eye|it seems|as far as I can tell|roughly speaking]"
