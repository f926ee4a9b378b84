has_cycle:
  ask:
    plain:
      - "[Does {x} repeat in a regular cycle?|Is there a repeating pattern in {x}?]"
      - "Do the peaks of {x} arrive at predictable intervals?"
    brief: "[Any cycle?|Seasonal?|Periodic?|Does it repeat?]"
    formal:
      - "Does {x} [contain|exhibit|display] a [periodic|seasonal|regularly recurring] component?"
      - "Would a seasonal term be warranted in a forecasting model of {x}?"
    casual:
      - "[Is there a pattern here that keeps coming back?|Does this have a rhythm to it?|Does the same thing happen over and over here?]"
      - "Is there a steady beat in here, like a pulse or a pendulum?"
    exercise: "<decide> whether {x} is [seasonal|periodic]."
    reserved: "Could you set a clock by the ups and downs of {x}?"
  answers:
    "yes":
      option: ["Yes, a repeating cycle", "Yes, periodic", "Yes, it has a regular rhythm"]
      say:
        - "{X} [repeats in a regular cycle|follows a recurring pattern|oscillates regularly|has a periodic rhythm][|, <about> {period:every}]."
        - "[A regular cycle is present|The same pattern keeps returning|There is clear seasonality][|, with a period of {period:about}]."
      why: "[Apart from any drift|Once the slow movement is set aside], the <values> [resemble|echo|track] those {period} earlier, with a correlation of {match}[.|, and <window> holds <about> {cycles} such cycles.]"
    "no":
      option: ["No repeating cycle", "No, not periodic", "No, it has no regular rhythm"]
      say: "[{X} has no regular cycle|Nothing repeats at a fixed interval|No periodic pattern shows|The ups and downs are irregular, with no cycle][| within <window>| in these {n} <values>]."
      why: "[A cycle would make the <values> resemble earlier ones at some fixed distance.|If it were periodic, a shifted copy would line up with it.] [Apart from any drift|With the trend removed], the best such match has a correlation of only {echo}."
    weak:
      say: "[There is a hint of a cycle|Something seems to recur|A faint rhythm may be present] <about> {period:every}, but [it is weak|it is far from regular|the evidence is thin], so I [would not rely on it|cannot be confident|would treat it as tentative]."
      why: "<Values> that far apart have a correlation of only {match}, once the trend is removed."

period:
  ask:
    plain: "[How long does one cycle last{in_steps}?|What is the length of the cycle{in_steps}?]"
    brief: "[Period{in_steps}?|Cycle length{in_steps}?]"
    formal:
      - "What is the [period|fundamental period] of the [seasonal pattern|oscillation|periodic component]{in_steps}?"
      - "What interval elapses between corresponding phases of successive oscillations{in_steps}?"
    casual:
      - "How long does it take for the pattern to [repeat|come round again|start over]{in_steps}?"
      - "I'm configuring a seasonal model and it wants the cycle length. What should I type in{in_steps}?"
    exercise: "<estimate> the [length|duration] of one [full|complete] cycle{in_steps}."
    reserved: "How far apart are successive crests of {x}{in_steps}?"
  after:
    has_cycle.yes: "[How long is that cycle{in_steps}?|How often does it come round{in_steps}?]"
    wave_shape: "And how long does each of those waves last{in_steps}?"
    amplitude: "And what is the period of those swings{in_steps}?"
  why:
    - "{X} [lines up with|matches] itself after a shift of {answer}, with a correlation of {match} once any drift is removed, so that is the [period|length of one cycle]."
    - "The pattern [comes round|recurs|repeats] <about> {cycles} times in <window>, so each cycle lasts {answer:about}. <Values> that far apart have a correlation of {match} once any drift is removed."
  say: "[One cycle lasts|The period is|The pattern repeats after|Each repetition takes|A full oscillation spans] {answer:about}."

cycle_count:
  ask:
    plain: "About how many cycles does {x} [cover|go through|complete]?"
    brief: "[Number of cycles?|How many cycles?]"
    formal:
      - "How many periods of the [seasonal pattern|oscillation] [fit into|are contained in] <window>?"
      - "Approximately how many repetitions of the recurrent pattern does the sample encompass?"
    casual:
      - "Roughly how many times does the pattern [come round|repeat|play out]?"
      - "If I tallied every wave from left to right, roughly what total would I reach?"
    exercise: "<estimate> the number of cycles from the first <value> to the last."
    reserved: "How many full waves can be counted in {x}?"
  after:
    period: "[So how many of those fit into the data?|How many such cycles does that make?]"
    has_cycle.yes: "How many times does it [repeat|come round]?"
  why: "One cycle [takes|spans|covers] {steps} <values> and there are {n} in all, so the number of cycles is {n} / {steps}, or <about> {answer}."
  say: "[{X} [covers|completes|goes through]|<Window> holds] <about> {answer} cycles."

amplitude:
  ask:
    plain: "What is the amplitude of the cycle, that is, half the distance from trough to crest?"
    brief: "[Amplitude?|Cycle amplitude?]"
    formal:
      - "What is the amplitude of the periodic component, defined as half of its peak-to-trough [range|excursion]?"
      - "What is the maximal displacement of the average cycle from its midline?"
    casual:
      - "How far does the wave [swing|stray|reach] to either side of its middle?"
      - "How tall are these ripples, measured from the midline to a crest?"
    exercise: "<estimate> the cycle's amplitude, taken as half of its height from trough to crest."
    reserved: "Halve the height of a typical wave in {x}. What do you get?"
  after:
    period: "And how far does it swing to either side of its middle?"
    has_cycle.yes: "How big is that cycle? I mean half the distance from trough to crest."
  why: "[Averaged over its cycles of {period}, {x}|A typical cycle, which lasts {period},] [spans|covers] {swing} from trough to crest, and the amplitude is half of that: <about> {answer}."
  say: "[The cycle has an amplitude of <about> {answer}|The amplitude is <about> {answer}|The wave swings <about> {answer} to either side of its centre]."

wave_shape:
  ask:
    plain: "What shape does each cycle have?"
    brief: "[Waveform?|Wave shape?]"
    formal:
      - "Which [standard|canonical|elementary] waveform does the periodic component resemble most?"
      - "How would you classify the shape of an individual cycle?"
    casual:
      - "What [kind|sort] of wave am I looking at?"
      - "On an oscilloscope, what would you call this shape?"
    exercise: "<identify> the shape of the repeating wave."
    reserved: "Which setting of a signal generator would draw cycles like these?"
  after:
    period: "And what does each of those cycles look like?"
  answers:
    sine:
      option: [A sine wave, Sinusoidal, Smooth and rounded]
      say: "[The cycle is shaped like a sine wave|The waveform is sinusoidal|Each cycle is a smooth, rounded wave]."
      why: "In each cycle of {period}, {x} [swings smoothly up and down, with no jump|rises and falls symmetrically, with rounded crests and troughs|undulates without corners or plateaus]."
    square:
      option: [A square wave, Rectangular, Switching between two levels]
      say: "[The cycle is shaped like a square wave|The waveform is rectangular|Each cycle is an on-off block, like a square wave]."
      why: "In each cycle of {period}, {x} [holds one level for half of the time and then jumps to another|toggles between a high plateau and a low one|alternates between two flat levels, with steep edges]."
    sawtooth:
      option: [A sawtooth wave, Sawtooth, A ramp with a sudden reset]
      say: "[The cycle is shaped like a sawtooth wave|The waveform is a sawtooth|Each cycle is a ramp that resets, like a sawtooth]."
      why: "In each cycle of {period}, {x} [moves steadily one way and then jumps back|ramps gradually and then snaps back to where it began]."

amplitude_change:
  ask:
    plain: "What happens to the size of the cycle's swings over time?"
    brief: "[Amplitude over time?|Do the swings grow, shrink or hold?]"
    formal:
      - "How does the amplitude of the oscillation [develop|evolve] from the first cycle to the last?"
      - "Is the envelope of the oscillation expanding, decaying or invariant?"
    casual:
      - "Are the waves at the end bigger, smaller or the same as those at the start?"
      - "Are these wobbles fizzling out, ramping up or holding their size?"
    exercise: "<decide> whether the amplitude of the cycle changes, and how."
    reserved: "Is the oscillation in {x} being damped, amplified or sustained?"
  why: "From trough to crest, the first full cycle [spans|covers|measures] <about> {first_swing} and the last <about> {last_swing}."
  answers:
    up:
      word: grows
      option: [The swings grow, Growing, The waves get larger]
      say: "[The swings of the cycle [grow|widen|swell] over time|The oscillation [intensifies|builds up|gets stronger] as it goes]."
      why: "The cycles in between [grow steadily|get gradually larger]."
    down:
      word: shrinks
      option: [The swings shrink, Shrinking, The waves get smaller]
      say: "[The swings of the cycle [shrink|narrow|diminish] over time|The oscillation [fades|dies down|gets weaker] as it goes]."
      why: "The cycles in between [shrink steadily|get gradually smaller]."
    none:
      word: steady
      option: [The swings keep their size, Constant, The waves stay the same size]
      say: "[The swings of the cycle keep their size|The amplitude stays [steady|constant|stable] <throughout>]."
      why: "The cycles in between are [much the same|comparable|similar]."
