# Phrases that every topic can use as <name>. docs/grounded-questions.md explains the syntax.

# Words
about: "[about|roughly|around|approximately]"
values: "[values|readings|observations|measurements]"
value: "[value|reading|observation|measurement]"
highest: "[highest|largest|greatest|maximum]"
lowest: "[lowest|smallest|minimum]"
mean: "[mean|average]"
rises: "[rises|climbs|increases|goes up|moves up]"
falls: "[falls|declines|decreases|goes down|sinks]"
window: "[the window|the period shown|this stretch|the record|the interval covered]"
overall: "[overall|on the whole|taken as a whole|by and large|broadly speaking]"
throughout: "[throughout|from start to finish|from beginning to end|all the way through]"
sudden: "[sudden|abrupt|sharp]"
scatter: "[scatter|noise|random variation]"
in_four: "[Split into four equal parts|Cut into four equal stretches|Divided evenly into four blocks|Taken in four consecutive pieces of equal length]"
contains: "[contains|has|shows|includes]"

# The verbs of an exercise
find: "[Find|Determine|Give|State|Report]"
calculate: "[Calculate|Compute|Work out|Evaluate]"
estimate: "[Estimate|Approximate|Gauge|Give an estimate of]"
decide: "[Determine|Decide|Establish|Judge|Assess|Check]"
identify: "[Identify|Name|Pick out|Indicate|Specify]"
locate: "[Locate|Pinpoint|Find|Identify]"

# What a question calls its one series
subject: "[the series|the series|the series|this series|the signal|the curve|the trace|the sequence|the {name} series|the {name} series]"

# What may stand before the data, in each wording
opening_plain: "[Here is the data|Here are the numbers|The data follows|Consider this data|This is the data]"
opening_formal:
  - "The [following|accompanying|attached] [data|observations|measurements] [were|have been] [recorded|collected|logged|compiled] for [analysis|review|inspection|assessment]."
  - "[Please|Kindly] [examine|review|inspect|consult|study] the [data|record|extract|sample|excerpt] [below|that follows|reproduced below|supplied here]."
  - "This [enquiry|request|query|question] [concerns|relates to|refers to|pertains to] the [data|extract|material] [below|set out below|provided]."
  - "[As part of|For the purposes of|In preparation for|In connection with] [an internal audit|a routine review|a technical appraisal|a quality inspection|a validation study|a preliminary investigation|a regulatory submission|an annual evaluation|a feasibility study|an independent verification], we [require|would appreciate|request] [your assessment|a short analysis|an interpretation] of the data below."
  - "[Our department|The laboratory|The secretariat|This office|The working group|The steering panel|Our institute|The agency] is [compiling|assembling|updating|finalising] [an appendix|a dossier|a manuscript|its documentation|a statistical digest|a methodological annex|a compliance summary], and [seeks|requires] one [detail|particular|finding] from the data below."
opening_casual:
  - "[Hi|Hello|Hey|Morning|Good afternoon|Hi there], [could you|can you|would you] [take a look at|glance at|help me with|skim|make sense of] this?"
  - "[I just|I've just|I finally] [pulled|exported|downloaded|grabbed|dug up|fetched] this from [our dashboard|the database|a spreadsheet|the archive|the shared drive|an old backup|the portal|our logs|the warehouse|a notebook]."
  - "[My manager|A colleague|My supervisor|A client|Our intern|A teammate|My lecturer|A friend|My coauthor|Our consultant|A classmate|The auditor] [sent|forwarded|emailed|handed|passed] me this [earlier|yesterday|at breakfast|last night|over lunch|without any explanation|a minute ago]."
  - "I'm [putting together|drafting|finishing|polishing|revising|preparing] [a presentation|some slides|a memo|my thesis|a blog post|a newsletter|a proposal|a briefing|a poster|an article|my dissertation|a handover note] and [need a hand|got stuck|want to get this right|could use a second opinion|would rather not guess]."
  - "[Quick one|Quick question|Small favour|Sanity check|Simple question|Sorry to bother you][.|!]"
  - "I'm [no statistician|new to this|rusty at statistics|hopeless with charts|still learning|not much of a numbers person|only a beginner], so [bear with me|please be patient|go easy on me|I could use some help]."
  - "I've got [a meeting|a deadline|a call|an interview|a workshop|a seminar|a demo|a review] [in ten minutes|tomorrow|shortly|this evening|coming up|soon], and [my plotting tool crashed|my laptop is playing up|I can't open the chart|I haven't had time to plot this|I left my notes at home]."
  - "[We've been arguing about this at work|This came up in our standup|I've been staring at this for ages|I'm just curious about this|Someone asked me about this and I wasn't sure|I inherited this from my predecessor|I stumbled on this while tidying up some files]."
  - "I'm [on the train|at the airport|between lectures|in the library|on the night shift|working from home|at a conference|covering for someone on holiday|visiting a customer|stuck in a waiting room] with only my [phone|tablet], so I can't plot this myself."
  - "I'm [teaching myself|brushing up on|taking an evening course in|trying to get better at|revising] [forecasting|statistics|signal processing|data science|econometrics|machine learning|analytics], and [picked|chose|borrowed|found] this [example|dataset] to practise on."
  - "I'm [debugging|testing|rewriting|migrating|benchmarking|documenting] [a script|our pipeline|an importer|a monitoring job|some legacy code|a reporting tool] and want to [compare|cross-check] its output with yours."
  - "[My editor|Our director|The committee|The board|A stakeholder|My professor|Our sponsor|The regulator|An investor] [wants|expects|needs|is waiting for|has asked for] an answer [by noon|today|by tonight|before the weekend|urgently|within the hour]."
opening_exercise: "[Exercise|Problem|Practice question|Worksheet item|Quiz question|Homework|Revision task|Warm-up|Tutorial problem|Assignment]"
opening_reserved: "[For the file|Incoming request|Ticket for the analytics desk|Note to the duty analyst]"

# What a question asks for. The key is the form, and whether an explanation is wanted.
choice_bare: "[Option and letter only.|Give the option and its letter.|Pick one, with its letter.|Select the best option, with its letter.|Just the option and letter, please.|Choose one and add its letter.]"
choice_explained: "[Give your reasons|Justify your choice|Explain|Show your reasoning|Cite the evidence|Argue it through|Talk me through it], then [give|name|finish with|end with] the option and its letter."
true_false_bare: "[True or false?|Is that true or false?|Answer True or False.|One word: true or false?|Mark it true or false.]"
true_false_explained: "[Check it against the data|Weigh the evidence|Give your reasons|Test the claim|Verify it|Explain], then [say|answer|end with|conclude with] True or False."
numeric_bare: "[Number only.|Just the number.|Reply with a number.|A single figure, please.|Give only the number.|Digits only, no words.|A bare number will do.]"
numeric_explained: "[Show your working|Explain how you get there|Give your reasoning|Walk me through it|Outline the method|Justify it briefly], then [give|end with|finish with|state] the number."
open_bare: "[||||Keep it short.|One sentence will do.|Be brief.|Answer concisely.|A short reply is fine.]"
open_explained: "[Explain your reasoning.|How can you tell?|Please give reasons.|Back it up with figures.|Say how you know.|Support your answer with evidence.|Talk me through it.|Justify your answer.|I'd like the rationale too.|Include the supporting numbers.|Spell out the logic.]"
claim_lead:
  - "[Claim|Statement|Assertion|Hypothesis|Proposition]:"
  - "[A colleague|My manager|Somebody|A reviewer|A student|One analyst|Our vendor|A journalist|The author] [says|claims|writes|insists|maintains|reckons|asserts]:"
  - "[A draft report|The caption|An automated summary|A footnote|The commentary|An email|The bulletin] [says|reads|states]:"

# Later turns
also: "[|||Thanks. |Thank you. |Got it. |Okay. |Great. |Understood. |Makes sense. |That helps. |Interesting. |Right. |Noted. |Fair enough. |Good to know. |Perfect. |Cheers. ][|Same data. |One more thing. |Another question on the same data. |Staying with this data. |While we're at it, another one. |I have a follow-up. |Moving on. |Something else about it. ]"
how_so: "[Why do you say that?|How can you tell?|How did you get that?|What is that based on?|Can you justify that?|What's the evidence?|Could you elaborate?|Convince me.|Are you sure? Show me why.|What led you to that conclusion?|Please explain your last answer.|I don't quite see it. Why?]"
