# The sentences of announced_forecasting, one phrase on each line, in the syntax of templates/phrases.py.
# `say` is used in every split, and `reserved` never in training. `reply` goes before the series in some answers.
# A name can be singular or plural, so it only ever stands before a modal verb or a past tense other than "was".
# The fields `up`, `down`, `once`, `at_once` and `until_now` are empty: they only decide whether an alternative fits.

shared:
  subject: |
    [{name}|{name}|{name}|{name}|the series|the figures|the values|the readings]
  higher: |
    [{up}higher|{down}lower]
  above: |
    [{up}above|{down}below]
  high: |
    [{up}high|{down}low]
  rise: |
    [{up}[rise|go up|climb|increase|jump]|{down}[fall|go down|drop|decrease|sink]]
  raise: |
    [{up}[raise|lift|boost|increase]|{down}[lower|reduce|cut|depress]]
  a_rise: |
    [{up}[a rise|an increase|a step up|an uplift]|{down}[a fall|a decrease|a step down|a reduction]]
  usual: |
    [normal|the usual course|the expected path|the ordinary pattern|what you would otherwise expect]
  because: |
    [because of|owing to|due to|as a result of|on account of]
  will: |
    [will|will|should|can be expected to]
  changed: |
    be {amount} <higher> than [usual|normal|otherwise]
    run {amount} <above> <usual>
    <rise> by {amount} against <usual>
    [run at|come to|be] {share} of [the usual level|normal]
  during: |
    from {first} [through|up to and including] {last}
    from {first} to {last} inclusive
    for {duration} [starting|beginning] {at}
    {once}{at} only
  onwards: |
    from {first} [on|onwards]
    [starting|beginning] {at}
    with effect from {first}
    {at_once}[from the very next reading|with immediate effect|for the whole forecast]
  lately: |
    from {first} through {last}
    {until_now}[for|over|during] the [last|final|most recent] {duration}
    {until_now}from {first} to the end of the history
    {once}{at}
    for {duration} until {since} before the end of the history
  anchor: |
    [Readings|Values|Observations] [come|arrive|are logged] every {every}, and the [last|latest] was {now}.
    The [history|record|data], with [a value|one point|an entry] every {every}, ends {now}.
  request: |
    Say in a sentence what you expect, then give the series.
    Explain briefly how this bears on your forecast.
    Add a short comment before the forecast.
    Tell me first what you make of that.
    Start with your reasoning, in a line or two.
  worked: |
    [ The last {averaged} readings average {recent}, and the change would turn that into {expected}.| For scale, it would take the recent average of {recent} to {expected}.| On the mean of the last {averaged} values, {recent}, that comes to {expected}.|]
  flag_name: |
    [boost mode|manual override|trial mode|switch B|event flag]
  dial_name: |
    [input X|factor Z|control setting|dial position|driver K]
  outage_cause: |
    [a planned shutdown|a suspension of operations|a replacement of the equipment|a full stoppage|a temporary closure|a complete overhaul|a disconnection of the feed]
  bound_cause: |
    [a new reporting rule|a limiter|a change in the measuring range|an automatic control|a regulatory limit|a contractual clause]
  glitch_cause: |
    [a calibration error|a loose cable|a bug in the export script|a faulty logger|a wrong conversion factor|a clerical slip|a botched firmware update|a corrupted lookup table]
  holiday_name: |
    [a public holiday|a bank holiday|a national day of celebration|a regional festival|a religious feast|a civic anniversary]
  aside: |
    The [weekly|monthly|quarterly] [review|planning meeting|briefing] has moved to [the large conference room|a video call|the afternoon].
    [A new analyst|An intern|A contractor|An auditor] [joins|has joined|is shadowing] the [reporting|operations|data] team.
    The [dashboard|intranet page|summary report] has [a new colour scheme|a fresh logo|been translated into Portuguese|larger fonts].
    [Visitor parking|The staff canteen|The mail room|The bicycle shed] at head office is being [repainted|refurbished|relocated].
    Last year's [invoices|manuals|minutes|contracts] have been [archived|scanned|moved to another folder].
    The forecast is wanted as [a slide|an appendix|a handout] for [the board|a workshop|the regulator].
    [Passwords|Access badges|Travel claims|Training certificates] must be [renewed|checked|handed in] [soon|before the audit].
    [Our supervisor|The archivist|The treasurer] [has won a local chess tournament|is on parental leave|has adopted a greyhound].
    The [newsletter|staff survey|safety poster] [went out a little late|contained a typo|was well received].
    Nobody has asked for [a different chart type|extra decimals|a printed copy] this time.

level_change:
  say: |
    <Onwards>, <subject> <will> <changed>, <because> {lasting_cause}.
    {Lasting_cause} <will> <raise> <subject> by {amount} <onwards>, and the effect [will last|is permanent|will not wear off].
    [Expect|Plan for|Allow for] <a_rise> of {amount} <onwards>. It follows from {lasting_cause} and is here to stay.
    <Because> {lasting_cause}, <subject> <will> <changed>. [This|The change] takes effect {at}, and is permanent.
    [Suppose|Assume|Imagine] that {lasting_cause} makes <subject> <rise> by {amount} {at}, for good.
    We are preparing for {lasting_cause}: <subject> <will> <changed> <onwards>.
    <Onwards>, the level <will> be {amount} <higher>.
  reserved: |
    The baseline resets {at}, thanks to {lasting_cause}, and settles {amount} <above> the old one indefinitely.
    Once {first} arrives there is no going back: count on {amount} [{up}more|{down}less] at every step thereafter.
  reply: |
    I continue the pattern and move it {amount} <higher> <onwards>.<worked>
    The change is lasting, so everything <onwards> sits {amount} <above> <usual>.<worked>
    I have built in <a_rise> of {amount} <onwards>, with no return to the old level.<worked>

temporary:
  say: |
    <During>, <subject> <will> <changed>, <because> {passing_cause}. [After that, things return to normal.|It is a one-off.|Nothing changes afterwards.]
    {Passing_cause} <will> <raise> <subject> by {amount} <during>.
    [Expect|Plan for|Allow for] <a_rise> of {amount} <during>, <because> {passing_cause}, and then business as usual.
    We have been [warned|told|notified] of {passing_cause} <during>. In that time <subject> <will> <changed>.
    [Suppose|Assume] that <subject> will <changed> <during>, and at no other time.
    The schedule shows {passing_cause} <during>. Such episodes make <subject> <rise> by {amount} while they last.
  reserved: |
    Pencil in a short-lived swing of {amount} [{up}upwards|{down}downwards], blamed on {passing_cause}; it applies <during>.
    <During>, {passing_cause} leaves us {amount} [{up}over|{down}under] par, and then blows over.
  reply: |
    I follow the usual pattern, except <during>, where it is {amount} <higher>.<worked>
    The effect is temporary: <a_rise> of {amount} for {duration}, and then the old level again.<worked>
    Outside the episode nothing changes. <During> I add <a_rise> of {amount}.<worked>

outage:
  say: |
    <During>, <subject> will [be|read|register] zero, <because> <outage_cause>.
    <Outage_cause> is [scheduled|planned|booked] <during>. [Only zeros will be recorded in that time|Every value in that time will be 0], and normal readings resume afterwards.
    Expect nothing but zeros <during>: we have <outage_cause>.
    <Because> <outage_cause>, the feed will report 0 <during>, and then pick up as before.
    There will be <outage_cause> <during>, which takes <subject> to zero until it is over.
  reserved: |
    A blackout of the record is coming <during>, with noughts logged in place of real figures.
    Treat the stretch <during> as dead time, flat at nil; <outage_cause> is to blame.
  reply: |
    The forecast is zero <during>, and follows the usual pattern elsewhere.
    I set {duration} to zero, beginning {at}, and resume the normal course after that.
    Nothing is recorded <during>, so the series drops to zero there and then recovers.

holiday:
  say: |
    {Day} is <holiday_name>, when <subject> <will> <changed>.
    <Because> <holiday_name>, expect <a_rise> of {amount} for the whole of {day}.
    The calendar has <holiday_name> on {day}. Such days <raise> <subject> by {amount}.
    Most people are off on {day} for <holiday_name>, so <subject> <will> <changed> that day.
  reserved: |
    Festivities take over on {day}, and from midnight to midnight we should land {amount} [{up}over|{down}under] an ordinary day.
  reply: |
    I treat {day} as a special day, {amount} <above> <usual>, and leave the other days alone.
    Only {day} is affected, with <a_rise> of {amount}.

like_sunday:
  say: |
    {Day} is <holiday_name>, when <subject> <will> be at the level of a Sunday.
    <Because> <holiday_name>, expect a Sunday's level on {day}.
    We have <holiday_name> on {day}. Such days total about as much as a Sunday.
  reserved: |
    Although {day} falls in the working week, count it as a Sunday: everyone has the day off.
  reply: |
    I scale {day} to the level of recent Sundays, and keep the other days as usual.
    Sundays differ clearly from that weekday in the history, so {day} gets the same difference.

bound:
  say: |
    Throughout the forecast, <subject> will stay at or [{up}below|{down}above] {bound}.
    [{up}A ceiling|{down}A floor] of {bound} applies from now on, <because> <bound_cause>.
    <Because> <bound_cause>, no value can be [{up}more|{down}less] than {bound} from here on.
    We have just set a [{up}maximum|{down}minimum] of {bound}, and it will be [kept|enforced|respected].
    Anything [{up}over|{down}under] {bound} will now be [recorded|reported|logged] as {bound}.
    <Bound_cause> will stop <subject> from going [{up}above|{down}below] {bound}.
  reserved: |
    Henceforth {bound} is as [{up}high|{down}low] as it gets.
    Mind the hard stop at {bound}, which nothing may [{up}overshoot|{down}undershoot].
  reply: |
    I continue the pattern, but cut it off at {bound}.
    Wherever the usual course would go [{up}above|{down}below] {bound}, I hold it at that limit.
    The [{up}peaks|{down}troughs] are flattened at {bound}, and the rest is unchanged.

glitch:
  say: |
    <Lately>, the readings were {amount} too <high>, <because> <glitch_cause>. [That has been fixed.|The fault is now repaired.|It will not happen again.]
    [Ignore|Disregard|Do not be misled by] the [{up}jump|{down}dip] <lately>: it came from <glitch_cause>, which has since been put right.
    <Glitch_cause> made <subject> look {amount} <higher> than the truth <lately>. Future values will be correct.
    What you see <lately> is an artefact of <glitch_cause>, now resolved. The true level never moved.
    The values logged <lately> are {amount} too <high>. We traced it to <glitch_cause> and corrected the setup.
  reserved: |
    Those odd numbers <lately> were bogus, courtesy of <glitch_cause>, and we are rid of the problem.
    Take the excursion <lately> with a pinch of salt, as <glitch_cause> caused it and has been dealt with.
  reply: |
    The readings <lately> were faulty, so I forecast from the level before them.
    I leave the faulty stretch out, and continue the earlier pattern.
    That [{up}jump|{down}dip] was not real, so the forecast keeps to the old level.

past_change:
  say: |
    <Lately>, <subject> ran {amount} <higher>, <because> {lasting_cause}. [That is the new normal.|It will stay that way.|The effect is permanent.]
    [Keep|Trust|Do not dismiss] the [{up}jump|{down}dip] <lately>: it came from {lasting_cause}, and it will last.
    {Lasting_cause} moved <subject> {amount} <higher> {at}. Future values will stay at the new level.
    What you see <lately> is real, and follows from {lasting_cause}. The old level is not coming back.
    The values logged <lately> are correct. We checked, and <a_rise> of {amount} is here to stay.
  reserved: |
    Those odd numbers <lately> were genuine, courtesy of {lasting_cause}, and we are stuck with them.
    Take the excursion <lately> at face value, as it marks a fresh regime.
  reply: |
    The recent change is real, so I forecast from the new level.
    I carry the earlier pattern on, at the level that it has had <lately>.
    That [{up}jump|{down}dip] will last, so the forecast does not return to the old level.

flag:
  say: |
    Whenever {input} is 1, <subject> <will> <changed>. It has not been used before.
    The input called {input} is new. At 1 it <will> <raise> <subject> by {amount}, and at 0 it does nothing.
    Steps at which {input} is switched on get <a_rise> of {amount}, [at once and only while it is on|with no delay and no after-effect].
    We are about to try out {input}, as shown. While it is 1, <subject> <will> <changed>.
  reserved: |
    Read {input} as an on-off lever worth {amount} [{up}extra|{down}less] for as long as it is pulled.
  reply: |
    I continue the usual pattern, and move it {amount} <higher> wherever {input} is 1.<worked>
    The forecast follows {input}: <a_rise> of {amount} while it is on, and no change while it is off.<worked>

dial:
  say: |
    Each unit of {input} <will> <raise> <subject> by {amount} at the same step.
    For every point of {input}, <subject> <will> be {amount} <higher>. It was 0 throughout the history.
    The effect of {input} is linear and immediate: <a_rise> of {amount} per unit.
    [{up}Add|{down}Subtract] {amount} times {input} [{up}to|{down}from] <usual>.
  reserved: |
    One notch of {input} is worth {amount} [{up}extra|{down}less], two notches twice that.
  reply: |
    I continue the usual pattern, and move it {amount} <higher> for each unit of {input}.
    The forecast is the ordinary one, [{up}plus|{down}minus] {amount} times {input}.

unrelated:
  say: |
    <aside>
    <aside> Nothing else is planned.
  reserved: |
    Somebody left [an umbrella|a scarf|a thermos] in reception, and the owner is asked to collect it.
    The office [choir|book club|football side] is looking for members.
  reply: |
    That has no bearing on the series, so I simply continue its pattern.
    The note does not affect <subject>. The forecast rests on the history alone.
    Nothing there changes the outlook.

cancelled:
  say: |
    We had expected <a_rise> of {amount} <during>, <because> {passing_cause}, but [that is off|this will not happen after all|the warning has been withdrawn].
    An earlier notice said that <subject> would <changed> <during>. It was [sent in error|a false alarm|only a drill].
    There will not be {passing_cause} <during> after all, so forget the {amount} that we allowed for it.
  reserved: |
    Rumours of a swing of {amount} <during> have proved baseless.
  reply: |
    The event will not take place, so I forecast the usual pattern.
    Since that no longer applies, I make no adjustment.

elsewhere:
  say: |
    [Another site|A different organisation|An unrelated system] expects <a_rise> of {amount} <during>, <because> {passing_cause}. [We are not affected.|It has no link to this series.]
    <During>, {passing_cause} <will> <raise> the figures of [a separate project|another department] by {amount}, but not these.
    A series that we track separately <will> <changed> <during>. This one is independent of it.
  reserved: |
    Our counterparts overseas are bracing for a swing of {amount} <during>, which is their worry and not ours.
  reply: |
    That concerns another series, so I continue this one as usual.
    The event happens elsewhere, and I make no adjustment for it.

later:
  say: |
    <During>, <subject> <will> <changed>, <because> {passing_cause}. Until then nothing changes.
    {Passing_cause} <will> <raise> <subject> by {amount} <during>.
    [Expect|Plan for|Allow for] <a_rise> of {amount} <during>, <because> {passing_cause}, and then business as usual.
  reserved: |
    Pencil in a short-lived swing of {amount} [{up}upwards|{down}downwards], blamed on {passing_cause}; it applies <during>.
  reply: |
    That only begins {at}, after the forecast ends, so I make no adjustment.
    The event lies beyond the horizon, and the forecast follows the usual pattern.
