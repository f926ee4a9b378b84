has_anomaly:
  ask:
    plain:
      - "Does {x} contain an anomaly[|, such as a spike, a burst of noise or a stuck value]?"
      - "Should a monitoring system have raised an alert about {x}?"
    brief: "[Any anomaly?|Anomalous?|Anything unusual?]"
    formal:
      - "Does any part of {x} [depart|deviate] [markedly|conspicuously] from its normal behaviour?"
      - "Would a screening procedure be justified in flagging an aberrant episode in {x}?"
    casual:
      - "Does anything in here look [out of place|odd|fishy|weird|suspicious]?"
      - "Is there any hiccup or glitch in here that I should worry about?"
    exercise: "<decide> whether {x} has an anomaly."
    reserved: "Would a careful operator flag any moment of {x} for investigation?"
  answers:
    "yes":
      option: ["Yes, it has an anomaly", "Yes", "Yes, something is out of place"]
      say: "[{X} <contains> an anomaly|One event breaks the usual pattern][| {at:at}|: {event} {at:at}|: {event} {at:at}]."
      why: &event
        - "The <value> {spike:at} is {value}, <about> {size} {side} its neighbours, and {x} comes straight back. The noise has a standard deviation of only about {noise}."
        - "{X} {moves} to {value} {spike:at} and returns at once. That is <about> {size} {side} its neighbours, while the noise has a standard deviation of {noise}."
        - "From {frozen} to {until} the value [does not move from|is stuck at|stays fixed at] {value}, though it keeps changing elsewhere."
        - "From around {burst} to {until}, neighbouring <values> differ by {inside} on average, against {outside} before that."
    "no":
      option: ["No, it has no anomaly", "No", "No, nothing is out of place"]
      say: "[{X} shows no sign of an anomaly|Nothing abnormal stands out|I see nothing out of the ordinary in {x}|No part of {x} looks anomalous]."
      why: "The three sharpest blips stick out from their neighbours by {tallest}, so none is far ahead of the rest. No stretch is frozen or much noisier than the rest."
    weak:
      say: "[Possibly, but it is borderline|It is hard to be sure|This one is ambiguous]. The <value> {spike:at} [stands out a little|is somewhat unusual], but [noise alone could have produced it|not by enough to rule out chance]."
      why: "Its distance from its surroundings is <about> {sigmas} times the usual noise."

is_outlier:
  ask:
    plain: "By the three-sigma rule, is the <value> {step:at} an outlier?"
    brief: "Three-sigma outlier {step:at}?"
    formal: "[Under the three-sigma criterion, should the observation {step:at} be treated as an outlier?|By the three-sigma criterion, is the observation {step:at} anomalous?]"
    casual: "[Someone circled the point {step:at}. Is it really an outlier, going by the three-sigma rule?|I throw out anything beyond three standard deviations. Does the reading {step:at} go?]"
    exercise: "<decide> whether the <value> {step:at} lies more than three standard deviations from the mean."
    reserved: "Would a control chart with three-sigma limits flag the entry {step:at}?"
  why: "It reads {value}, while {x} has a mean of {level} and a standard deviation of {std}. That puts it <about> {score} standard deviations {side} the mean."
  answers:
    "yes":
      option: ["Yes, it is an outlier", "Yes"]
      say: "The <value> {step:at} [is an outlier by the three-sigma rule|lies beyond the three-sigma limits][|, at {score} standard deviations {side} the mean]."
    "no":
      option: ["No, it is not an outlier", "No"]
      say: "The <value> {step:at} [is ordinary|lies well within the normal range of variation][|, at {value}]."
    weak:
      say: "[It is borderline|The evidence is weak|Not clearly]. The <value> {step:at} is the most extreme one, but it [falls short of the usual three-sigma limit|is not far enough out to rule out chance]."

anomaly_kind:
  ask:
    plain: "What kind of anomaly does {x} contain?"
    brief: "[Type of anomaly?|Which anomaly?]"
    formal:
      - "How is the one anomalous event in {x} best [characterised|classified|categorised]?"
      - "To which category does the solitary malfunction in {x} belong?"
    casual:
      - "Something goes [wrong|haywire|funny] in here once. What is it?"
      - "I have to file a bug report about the one oddity in here. What do I call it?"
    exercise: "<identify> the kind of anomaly in {x}."
    reserved: "Diagnose the single fault that appears in {x}."
  after:
    has_anomaly.yes: "[What kind of anomaly is it?|What exactly goes wrong?]"
    anomaly_quarter: "And what kind of anomaly is it?"
  why: *event
  answers:
    spike:
      option: [A single upward spike, An isolated high value]
      say: "The anomaly is [a single upward spike|one isolated high <value>|a momentary surge][| {at:at}]."
    dip:
      option: [A single downward spike, An isolated low value]
      say: "The anomaly is [a single downward spike|one isolated low <value>|a momentary plunge][| {at:at}]."
    burst:
      option: [A burst of noise, A spell of violent fluctuation]
      say: "The anomaly is [a burst of noise|a short spell of violent fluctuation|a flurry of erratic <values>][|, starting around {at}]."
    frozen:
      option: [A frozen stretch, A stuck value]
      say: "The anomaly is [a stretch in which the value is frozen|a flatline, as from a stuck sensor|a run of identical <values>][|, starting {at:at}]."

anomaly_quarter:
  ask:
    plain: "In which quarter of {x} is the anomaly?"
    brief: "[Quarter with the anomaly?|Anomaly in which quarter?]"
    formal: "If {x} is [divided|partitioned] into four equal parts, which quarter contains the anomalous event?"
    casual:
      - "Something goes wrong in here once. In which quarter is it?"
      - "I haven't time to comb through all of this. Which quarter hides the oddity?"
    exercise: "<identify> the quarter of {x} that holds the anomaly."
    reserved: "Which of four equal slices of {x} should be sent for inspection?"
  why: *event
  answers:
    first: {option: [The first quarter, First], why: &bounds "The {answer} quarter runs from {quarter_start} to {quarter_end}."}
    second: {option: [The second quarter, Second], why: *bounds}
    third: {option: [The third quarter, Third], why: *bounds}
    fourth: {option: [The fourth quarter, Fourth], why: *bounds}
  say: "The [anomaly|irregularity|disturbance] [lies|falls|occurs] in the {answer} quarter[| of {x}]."

spike_position:
  ask:
    plain: "{When} does {x} spike, up or down?"
    brief: "[Spike {when}?|Position of the spike?|Outlier position?]"
    formal:
      - "{When} does the single isolated outlier occur?"
      - "{When} is the single aberrant observation recorded?"
    casual:
      - "One <value> is [way off|clearly wrong|out on its own]. {When} is it?"
      - "There's a rogue point in here, maybe a typo. {When} is the culprit?"
    exercise: "<locate> the {moment} of the <value> that lies far from both of its neighbours."
    reserved: "{When} does the lone blip in {x} appear?"
  after:
    has_anomaly.yes: "[{When} does it happen?|{When} exactly is that?]"
    anomaly_kind: "And {when} does it occur?"
    spike_size: "And {when} is it?"
    spike_count.1: "{When} is it?"
  why: "The <value> {answer:at} is {value}, <about> {size} {side} its neighbours, while the noise has a standard deviation of only about {noise}. That is the [spike|outlier]."
  say: "The [spike|outlier|stray <value>] [is|comes|occurs|appears] {answer:at}[|, where {x} reads {value}]."

spike_size:
  ask:
    plain: "How far does the spike lie from the <values> around it, counting a dip as negative?"
    brief: "[Spike size?|Signed size of the spike?]"
    formal:
      - "What is the signed deviation of the isolated outlier from its local baseline?"
      - "What is the signed difference between the aberrant observation and its neighbours?"
    casual:
      - "One <value> is way off. By how much, plus or minus?"
      - "How far does the rogue point stick out, negative if it pokes downward?"
    exercise: "<estimate> the height of the spike above its surroundings, which is negative for a dip."
    reserved: "What signed error would explain the lone blip in {x}?"
  after:
    spike_position: "[How far out is it, with its sign?|And how big is it? Count a dip as negative.]"
    anomaly_kind: "How far is it from its neighbours, with its sign?"
  why: "The <value> {spike:at} is {value}, and its two neighbours average {expected}. It lies {answer:above_below} them, and the difference is {value:term} - {expected:term} = {answer}."
  say: "[The outlier|The stray <value>][| {spike:at}] lies {answer:above_below} its neighbours, with a deviation of <about> {answer}."

spike_count:
  ask:
    plain: "How many spikes does {x} have, up or down?"
    brief: "[Number of spikes?|How many outliers?]"
    formal:
      - "How many isolated outliers, in either direction, does {x} contain?"
      - "How many isolated spikes, upward or downward, are identifiable?"
    casual:
      - "How many <values> [shoot away from|stick out from] the rest, up or down?"
      - "I'm cleaning this up by hand. How many rogue points do I need to delete?"
    exercise: "Count the spikes in {x}, in both directions."
    reserved: "How many lone blips would a despiking filter remove from {x}?"
  why: "The value [briefly leaves its level|jumps away for a single reading] {ats:at}, reaching {reached} where its neighbours average {around}. The noise has a standard deviation of only about {noise}."
  answers:
    "1": {option: [One spike, One], say: "[{X} has exactly one spike|There is a single outlier][|, {ats:at}]."}
    "2": {option: [Two spikes, Two], say: "[{X} has exactly two spikes|There are two outliers][|, {ats:at}]."}
    "3": {option: [Three spikes, Three], say: "[{X} has exactly three spikes|There are three outliers][|, {ats:at}]."}
    "4": {option: [Four spikes, Four], say: "[{X} has exactly four spikes|There are four outliers][|, {ats:at}]."}
