# What the user asks for. `this` is set for one series, and `these` for several.
data: "[{this}this [series|time series|signal|data]|{this}the [series|data|readings|measurements]|{these}these [series|channels|signals|measurements]|{these}the [channels|data|readings]]"
request_line:
  - "[Caption|Summarise|Describe|Sum up|Characterise] <data> in [one line|a single sentence|one sentence]."
  - "[Write|Give me|Suggest|Draft] a [one-line|short|concise] caption for <data>."
  - "What would you [write|put] under a [plot|chart|graph] of <data>? [One line only|Keep it to a sentence]."
  - "In one sentence, what [is the gist of|stands out in|is the shape of] <data>?"
  - "I need a [one-line summary|figure caption] for <data>."
  - "One-line summary[, please|]."
  - held_out: "Boil <data> down to a single line."
  - held_out: "If you had only a sentence for <data>, what would it say?"
request_brief:
  - "[Describe|Summarise|Outline] <data> [briefly|in a few sentences|in a short paragraph]."
  - "[What is going on in|What happens in|What do you see in|What are the main features of] <data>? [Keep it short|A few sentences will do|Be brief]."
  - "[Give me|Write|I would like] a [quick|short|brief] [overview|summary|account|rundown] of <data>."
  - "[Could|Can] you tell me briefly what matters in <data>?"
  - "Write a short note on <data> for [my manager|a colleague|the morning meeting|someone who has not seen the chart]."
  - "I only have a minute. What should I know about <data>?"
  - held_out: "Talk me through the essentials of <data> without much detail."
  - held_out: "Jot down the key points of <data> as one compact paragraph."
request_full:
  - "[Describe|Analyse|Examine|Review] <data> [in detail|thoroughly|in full]."
  - "[Write|Give me|Prepare] a [detailed|full|thorough|complete] [description|analysis|account] of <data>."
  - "Walk me through <data>, and [leave nothing important out|include the figures|be specific about values and times]."
  - "What would [an analyst|a statistician|a careful observer] say about <data>? [Go into detail|Be thorough]."
  - "Tell me everything [notable|of note|worth knowing] about <data>."
  - "I cannot see the chart. Please describe <data> fully, with numbers."
  - held_out: "Put together an in-depth write-up of <data>."
  - held_out: "Document the behaviour of <data> as completely as you can."
request_list:
  - "[List|Itemise|Set out] the [main features|key findings|notable properties] of <data>."
  - "[Describe|Summarise|Profile] <data> [in bullet points|as a bulleted list|as a list of findings]."
  - "[Give me|I need|Write] [bullet-point|itemised] notes on <data>."
  - "What are the takeaways from <data>? Use bullets."
  - held_out: "Break <data> down into a checklist of observations."
request_caption:
  - "Which [caption|description|summary] [fits|matches|suits] [this series|the series|these values]?"
  - "[Pick|Choose|Select] the [caption|description] that is true of [this series|the data]."
  - "Only one of these [captions|descriptions] is accurate. Which?"
  - held_out: "The labels got mixed up. Which one belongs with this plot?"
request_series:
  - "Which [series|one] does this [caption|description] [fit|match|refer to]?"
  - "[Find|Pick|Identify] the series that matches [this caption|the description|this note]."
  - "This caption was written for one of the series. Which?"
  - held_out: "To which of the recordings does this remark apply?"

# How captions are put together.
line: ["{series} shows {caption}.", "the data shows {caption}."]
named_line: ["{series} shows {caption}."]
caption_of_1: "{first}"
caption_of_2: ["{first}, with {second}", "{first}, [along|together] with {second}"]
caption_of_3: ["{first}, with {second} and {third}", "{first}, along with {second} and {third}"]
caption_with_extreme: ["{caption}, and {extreme} {place}", "{caption}; {extreme} comes {place}"]
caption_extreme: "{extreme} comes {place}"
extreme_high: "[the highest value|the maximum|the highest point]"
extreme_low: "[the lowest value|the minimum|the lowest point]"
early: "[in the first third|in the opening third]"
middle: "[in the middle third|in the central third]"
late: "[in the last third|in the final third]"
in_series: "[in|for] {series}, {sentence}"

heading_course: "[Shape|Main movement|Big picture]"
heading_cycles: "[Cycles|Seasonality|Periodicity|Repetition]"
heading_events: "[Events|Irregularities|Unusual behaviour]"
heading_values: "[Key figures|Statistics]"
heading_gaps: "[Gaps|Missing data|Completeness]"
about: "[about|about|about|around|around|roughly|roughly|approximately]"
