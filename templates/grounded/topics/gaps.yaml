has_gaps:
  ask:
    plain: "Are any <values> missing?"
    brief: "[Any gaps?|Missing values?|Anything missing?]"
    formal:
      - "Does {x} contain [missing|absent|unrecorded] observations?"
      - "Is the completeness of the record compromised by any omissions?"
    casual:
      - "Are there any [holes|blanks|dropouts] in this data?"
      - "Our logger has been flaky lately. Did it skip anything here?"
    exercise: "<decide> whether {x} has missing <values>."
    reserved: "Did the recording of {x} ever lapse?"
  answers:
    "yes":
      option: ["Yes, some values are missing", "Yes, it is incomplete", "Yes, it has gaps"]
      say: "[Some of the <values> are missing|{X} is incomplete|Part of the data is absent][|, beginning {first_gap:at}|: the count of missing <values> is {missing}, out of {n}]."
      why: &gaps
        - "[Nothing is recorded|The record is blank|There are no readings] {gaps}."
        - "There are {many} separate gaps. [In the longest, data is missing {longest}|In one of the longest, data is missing {tied}]."
    "no":
      option: ["No value is missing", "No, it is complete", "No, it has no gaps"]
      say: "[{X} is complete|Nothing is missing|Every position has a value|No <value> is absent]."
      why: "[All {n} <values> are present|There is a value at each of the {n} positions], from {start} to {end}."

gap_count:
  ask:
    plain: "How many separate gaps does {x} have?"
    brief: "[Number of gaps?|How many gaps?]"
    formal:
      - "How many distinct runs of missing observations does {x} contain?"
      - "How many disjoint intervals of unavailability are there?"
    casual:
      - "How many separate [holes|dropouts] are there in this data?"
      - "How many times did the feed go silent?"
    exercise: "Count the gaps, taking each run of missing <values> as one."
    reserved: "On how many occasions does the recording of {x} lapse?"
  after:
    has_gaps.yes: "[In how many separate places?|How many gaps is that?]"
  why: *gaps
  answers:
    "1": {option: [One gap, One], say: "[{X} has exactly one gap|There is a single interruption][|, starting {first_gap:at}]."}
    "2": {option: [Two gaps, Two], say: "[{X} has exactly two gaps|There are two interruptions]."}
    "3": {option: [Three gaps, Three], say: "[{X} has exactly three gaps|There are three interruptions]."}
    "4": {option: [Four gaps, Four], say: "[{X} has exactly four gaps|There are four interruptions]."}

missing_count:
  ask:
    plain: "How many <values> are missing?"
    brief: "[Number of missing values?|How many missing?]"
    formal:
      - "How many observations are [absent|unrecorded|unavailable]?"
      - "What is the aggregate number of null entries?"
    casual:
      - "How many readings did I lose in all?"
      - "How many empty cells would I see if I opened this in a spreadsheet?"
    exercise: "Count the missing <values>."
    reserved: "How many entries of {x} would have to be imputed?"
  after:
    has_gaps.yes: "How many values is that in all?"
    gap_count: "And how many values are lost altogether?"
  why: "Gaps begin {starts:at}. They hold {sizes} missing <values>, and {terms} = {answer}."
  say: "[The number of missing <values> is {answer}|{X} is missing {answer} of its {n} <values>][|, or {share}]."

longest_gap:
  ask:
    plain: "How long does the longest gap last{in_steps}?"
    brief: "Longest gap{in_steps}?"
    formal:
      - "What is the [length|duration] of the longest run of missing observations{in_steps}?"
      - "What is the maximal contiguous period without coverage{in_steps}?"
    casual:
      - "What's the longest this goes without a reading{in_steps}?"
      - "How long was the worst hole in the data{in_steps}?"
    exercise: "<find> the length of the longest run of missing <values>{in_steps}."
    reserved: "How long is the worst blackout in {x}{in_steps}?"
  after:
    gap_count: "How long is the longest of them{in_steps}?"
    has_gaps.yes: "How long is the longest gap{in_steps}?"
  why:
    - "[Nothing is recorded|The record is blank|There are no readings] {gaps}. So the longest time without data is {answer}."
    - "There are {many} separate gaps, and the longest time without data is {answer}[|, starting {longest_start:at}]."
  say: "The longest [gap|interruption] [lasts|covers|spans] {answer}[|, starting {longest_start:at}]."

first_gap_position:
  ask:
    plain: "{When} is the first <value> missing?"
    brief: "[First gap {when}?|First missing position?]"
    formal:
      - "{When} does the earliest missing observation occur?"
      - "{When} does the earliest interruption in the record commence?"
    casual:
      - "{When} does the data first [drop out|go blank|cut out]?"
      - "{When} did the logger first let me down?"
    exercise: "<locate> the earliest {moment} that has no value."
    reserved: "{When} does the recording of {x} first lapse?"
  after:
    has_gaps.yes: "{When} does that first happen?"
    gap_count: "{When} does the first one begin?"
    missing_count: "And {when} is the first of them?"
  say: "[The first missing <value> is|The earliest gap [opens|begins]|The data first drops out] {answer:at}."
