# Names may be in lower case, so no sentence starts with one. `{none}` and the like are empty, and select a phrase.
fault_origin:
  ask:
    plain: "[In which channel does the fault appear first?|Where does the disturbance begin?|Which series is the first to leave its normal level?]"
    brief: "[First channel disturbed?|Where did the fault start?]"
    formal: "[In which monitored variable does the incident first become manifest?|Judging by the order of onset, which channel is the likeliest origin of the malfunction?]"
    casual: "[I'm told something broke here. Which one went wrong first?|We're writing the postmortem. Which signal misbehaved before any other?|Where should I start digging, going by what acted up first?]"
    exercise: "<identify> the [channel in which the disturbance originates, going by its timing|series that is disrupted earliest]."
    reserved: "Which channel is patient zero of this incident?"
  why:
    - "[The earliest break is in {answer}, which {moves} from around {before} to {during} {at:at}|The fault shows first in {answer}: {at:at} it {moves} from its usual {before} to about {during}, while everything else is still normal]. [The trouble then shows {later}|After that, it surfaces {later}|It next appears {later}|{alone}No other channel is disturbed|{alone}The rest carry on as before]."
    - &calm "{none}[I checked every channel for a sudden departure from its starting level, and each stays within its ordinary scatter|Each series fluctuates around one level <throughout>, with nothing beyond its usual noise]."
  say: "[The fault shows first in|The disturbance begins in|The first channel to be hit is|The trouble starts with|The earliest sign is in] {answer}[|, {at:at}]."
  answers:
    false_premise: &no_fault
      say: "[I see no fault in this data|No channel is disturbed in this window|Nothing seems to have gone wrong in any of these channels|There is no incident to trace in these series]."

fault_onset:
  ask:
    plain: "[{When} does the first sign of a fault appear in any channel?|{When} does the disturbance begin?]"
    brief: "[{When} does the fault start?|First {moment} of the incident?]"
    formal: "[What is the earliest {moment} at which any variable departs from normal operation?|To which {moment} should the commencement of the incident be assigned?]"
    casual: "[{When} did things first go sideways?|I need a start for the incident ticket. {When} did the first of these act up?]"
    exercise: "<find> the {moment} at which the [earliest disruption|first abnormal behaviour] among the channels sets in."
    reserved: "{When} was the calm first broken?"
  after:
    fault_origin: "[And {when} does it begin|{When} is the first channel hit|{When} exactly does it start]?"
    fault_path: "{When} does [it all begin|the chain start]?"
  why:
    - "[Taking each channel in turn, the earliest departure is in {origin}|The first channel to break away is {origin}]. [It {moves} from around {before} to {during} {at:at}|It holds near {before}, and then {moves} to about {during} {at:at}], which marks the start of the fault."
    - *calm
  say: "[The fault begins|The first sign of trouble comes|The disturbance sets in|The incident starts] {answer:at}[|, in {origin}]."
  answers:
    false_premise: *no_fault

fault_path:
  ask:
    plain: "[In what order does the fault reach the channels that it affects?|How does the disturbance spread from channel to channel?]"
    brief: "[Order in which the channels are hit?|Path of the fault?]"
    formal: "[In what sequence does the malfunction propagate through the monitored variables?|What is the chronological order of onset among the affected channels?]"
    casual: "[Can you walk me through which of these got hit, in order?|It looks like dominoes to me. In what order did they fall?]"
    exercise: "[Arrange|List|Rank] the disturbed channels [by time of onset, earliest first|in the order in which they are affected]."
    reserved: "Retrace the route of the cascade."
  after:
    fault_reach: "[In what order are they hit|Can you put them in order of onset|Which came first, and which followed]?"
  why:
    - "[The first abnormal <value> appears|The break from normal behaviour comes] {timeline}."
    - "{At:at}, {origin} {moves} from around {before} to {during}, but every other channel keeps to its usual range."
    - *calm
  say: "[The fault reaches|The disturbance hits|The order is|The sequence runs] {answer}."
  answers:
    false_premise: *no_fault
    contained:
      say: "[The fault doesn't spread at all|There is no chain to follow|The fault stays where it began][.|: only {origin} is affected.]"

fault_reach:
  ask:
    plain: "[How many of the channels are disturbed at some point?|How many of these series suddenly leave their normal level?]"
    brief: "[Number of channels disturbed?|How many channels are hit?]"
    formal: "[How many of the monitored variables show an abrupt departure from normal operation?|What is the extent of the incident, as a count of affected channels?]"
    casual: "[How many of these got knocked off course, if any?|What's the blast radius? I mean how many of them act up.]"
    exercise: "Count the channels that [undergo a sudden disturbance|are affected by a fault]."
    reserved: "Tally the casualties among the channels."
  after:
    fault_origin: "How many channels are [affected in all|hit altogether|disturbed in the end]?"
    fault_onset: "How many channels are [disturbed by the end|affected in total]?"
  why:
    - "[A sudden departure from the usual level shows in|Checking the channels one by one, I find a clear break in|There is an abrupt change, well beyond the noise, in] {names}. [Nothing else leaves its normal range|No other channel is touched]."
    - "The first to break away is {origin}, which {moves} from around {before} to {during} {at:at}. [Each of the others follows|The rest all follow later]."
    - "{none}[Every channel stays within its ordinary scatter <throughout>|Each series fluctuates around one level, with no sudden departure]."
  say: "[The number of disturbed channels is {answer}|The count of affected channels is {answer}, out of {channels}|The disturbance shows in {answer} of the {channels} channels][|: {names}]."

fault_delay:
  ask:
    plain: "How long after its first appearance does the fault reach {a}{in_steps}?"
    brief: "Delay from the first fault to {a}{in_steps}?"
    formal: "What interval separates the first sign of the fault in any channel from its arrival in {a}{in_steps}?"
    casual: "Once the first one went wrong, how long did we have before {a} [went too|was hit]{in_steps}?"
    exercise: "<calculate> the time that the disturbance takes to travel from the first affected channel to {a}{in_steps}."
    reserved: "How long a reprieve did {a} get after the incident opened{in_steps}?"
  after:
    fault_origin: "How long does it take to get from the first channel to {a}{in_steps}?"
    fault_onset: "How long after the start is {a} hit{in_steps}?"
  why: "[The disturbance begins in {origin} {start:at}|The first channel to break away is {origin}, {start:at}], and [it shows in {a}|{a} follows] {arrival:at}. [The gap between those is|That is a delay of] {answer}."
  say: "[The fault takes {answer} to reach {a}|It gets to {a} after {answer}|The onset in {a} comes {answer} after the first]."

fault_reaches:
  ask:
    plain: "[Does the fault spread to {a}?|Is {a} affected by the disturbance?]"
    brief: "[Is {a} disturbed?|Does the fault reach {a}?]"
    formal: "[Does the incident extend to {a}?|Is {a} among the variables that depart from normal operation?]"
    casual: "[Something clearly went wrong here. Did {a} get caught up in it?|There was a fault in here, and I only look after {a}. Was it hit?]"
    exercise: "<decide> whether the disturbance [propagates to|leaves a mark on] {a}."
    reserved: "Should {a} go on the damage report?"
  why: "[The trouble starts in {origin} {start:at}|The first disturbance is in {origin}, {start:at}]."
  answers:
    "yes":
      option: ["Yes", "It is affected", "Disturbed"]
      why: "[Later, {at:at}, {a} {moves} from around {before} to {during}|Then {a}, which had been near {before}, {moves} to about {during} {at:at}]."
      say: "[The fault does reach {a}|The disturbance shows in {a} as well|The affected channels include {a}]."
    "no":
      option: ["No", "It is unaffected", "Undisturbed"]
      why: "[But {a} averages {before} before that and {after} from then on, and never breaks out of its usual scatter|For {a}, the mean is {before} up to then and {after} afterwards, with no sudden departure]."
      say: "[The fault does not reach {a}|The disturbance leaves {a} untouched|The affected channels do not include {a}]."
