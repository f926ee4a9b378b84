# The words of the task `event_qa`, one phrase on each line, in the syntax of templates/phrases.py.
# {at} is a time with its preposition. An event may be good or bad, so no question takes either for granted.
what: |
  What happened {at}?
  What [happened|was happening|was going on|took place] {at}?
  [Can|Could] you tell me what [happened|was going on] {at}?
  [Did anything happen|Was anything going on] {at}[?|, and if so, what?]
  [Explain|Tell me|Describe] what [happened|was going on] {at}.
  [Look at|Check|Take a look at] the [readings|data|metrics] {at}. What [happened|was going on]?
  What would the [event log|log|logbook] say {at}?
  {At}, what [happened|was happening|was going on]?
when: |
  When did this [happen|occur|take place]: "{event}"?
  [From when to when|Over what period] do you see "{event}"?
  [Find|Locate|Look for] this event and [give its times|say when it happened]: "{event}"
  [I am looking for|We want to date|I need the times of] "{event}". When [was it|did it happen]?
  Does "{event}" [show up|appear] here, and if so, when?
channel: |
  Which [metric|channel|series] was affected {at}?
  [Which|What] [metrics|channels|series] [were|would you say were] [affected|involved] {at}?
  If [anything|something] happened {at}, in which [metric|channel|series] [was it|does it show]?
  Name the [metrics|channels|series] that an event [affected|touched] {at}, if any.

# The answers to `when`.
between: |
  From {start} to {end}.
  It [lasted|ran|went on] from {start} [to|until] {end}.
  It [began|started] {at_start} and [ended|was over] {at_end}.
moment: |
  {At_start}.
  It [happened|occurred|took place] {at_start}.
open: |
  It [began|started] {at_start}.
continuing: |
  It [began|started] {at_start}, and [is still going on|has not ended] when the [readings|data shown] [stop|run out].
ending: |
  It [was already under way|had already begun] at the first reading, and [ended|was over] {at_end}.
absent: |
  It [did not happen|does not occur] in this period.
  I [see|find] no sign of it here.
