trend_direction:
  ask:
    plain:
      - "[Which way does {x} trend, if it trends at all?|Is {x} rising, falling or level overall?|What is the overall direction of {x}?]"
      - "I need a headline for this chart. Is {x} growing, shrinking or stagnant?"
    brief: "[Trend?|Overall trend?|Direction?|Up, down or flat?]"
    formal:
      - "What is the direction of the [long-run|underlying|secular|prevailing] [trend|tendency] in {x}, if [there is one|any]?"
      - "Disregarding transient fluctuations, does {x} exhibit sustained growth, sustained decline or neither?"
    casual:
      - "[Is this going anywhere over time, and if so which way?|Big picture, where is this heading?|Ignoring the wiggles, is this going up, going down or staying put?]"
      - "If you drew a ruler line through this, would it tilt up, tilt down or lie horizontal?"
    exercise: "<decide> whether {x} has a trend, and in which direction."
    reserved: "Over the whole span, does {x} gain ground, lose ground or tread water?"
  why: "[<in_four>, {x} averages {means}.|The <values> average {early} over the first 25% of <window> and {late} over the last 25%.]"
  answers:
    up:
      option: [Upward, Rising, An upward trend, It increases, Growth]
      say:
        - "{X} [trends upward|is on an upward trend|has a rising trend|heads higher over time|gains ground over <window>]."
        - "<Overall>, {x} <rises>[, from <about> {start} to {end}| by <about> {move}|, ending <about> {percent} above where it began|]."
        - "The [general|overall|prevailing|underlying] [direction|tendency|drift] is upward[|, from <about> {early} early on to {late} towards the end]."
      why: "[A straight line fitted to it|The best-fitting line|The regression line] <rises> by {move}, [while the scatter around that line is|whereas a typical <value> misses that line by] <about> {scatter}."
    down:
      option: [Downward, Falling, A downward trend, It decreases, Decline]
      say:
        - "{X} [trends downward|is on a downward trend|has a falling trend|heads lower over time|loses ground over <window>]."
        - "<Overall>, {x} <falls>[, from <about> {start} to {end}| by <about> {move}|, ending <about> {percent} below where it began|]."
        - "The [general|overall|prevailing|underlying] [direction|tendency|drift] is downward[|, from <about> {early} early on to {late} towards the end]."
      why: "[A straight line fitted to it|The best-fitting line|The regression line] <falls> by {move}, [while the scatter around that line is|whereas a typical <value> misses that line by] <about> {scatter}."
    none:
      word: flat
      option: [No clear trend, Flat, No trend, It stays level, Neither growth nor decline]
      say:
        - "{X} [has no clear trend|shows no lasting rise or fall|moves sideways|is essentially trendless][|, staying near {level}]."
        - "<Overall>, {x} [stays level|is flat|neither rises nor falls][| at <about> {level}]."
        - "There is no [discernible|appreciable|meaningful|noticeable] trend[| either way| in either direction]."
      why: "[Such differences are|That variation is] [small|minor|slight|modest] [beside|next to|compared with] [the standard deviation of|fluctuations with a standard deviation of] {std}."
    weak_up:
      say: "[There is only a weak upward drift|{X} edges upward, but only faintly|At most, {x} has a slight tendency to rise][, so I would not call it a firm trend|. The movement is easily lost among the fluctuations|. I would not rely on it]."
      why: "The best-fitting line gains {move}, which is less than the scatter of {scatter} around it."
    weak_down:
      say: "[There is only a weak downward drift|{X} edges downward, but only faintly|At most, {x} has a slight tendency to fall][, so I would not call it a firm trend|. The movement is easily lost among the fluctuations|. I would not rely on it]."
      why: "The best-fitting line loses {move}, which is less than the scatter of {scatter} around it."

trend_shape:
  ask:
    plain: "[What shape does the trend take?|Is the trend straight, or does it bend?|How does the pace of the trend change, if at all?]"
    brief: "[Shape of the trend?|Trend shape?|Curvature?]"
    formal:
      - "How does the [slope|gradient] of the underlying trend [develop|evolve|behave] over time?"
      - "Would a linear specification suffice for the trend, or does it accelerate, saturate or reverse?"
    casual:
      - "[If I smoothed this out, what sort of line would I be left with?|Is this moving at a steady clip, speeding up, easing off or turning around?]"
      - "Picture this as a hillside. Is it an even ramp, getting steeper, getting gentler, or does it switch direction?"
    exercise: "[Describe|Characterise|Classify] the shape of the trend in {x}."
    reserved: "Sketch the backbone of {x} in words: how is it bent, if at all?"
  why: "[Over the first third of <window> the level {early:rises_falls} by <about> {early:abs} per {per}, and over the last third it {late:rises_falls} by {late:abs} per {per}.|The slope is <about> {early} per {per} in the opening third, against {late} per {per} in the closing third.]"
  answers:
    straight:
      option: [A straight line, Linear, A constant pace]
      say: "[The trend [follows a straight line|is essentially linear|keeps a constant pace|has a uniform slope]|The underlying trend of {x} is straight, without bending much]."
    faster:
      word: steepens
      option: [A curve that steepens, Accelerating, A quickening pace]
      say: "The trend [grows steeper as it goes|accelerates|gathers speed over time|picks up momentum|starts gently and then steepens]."
    slower:
      word: flattens
      option: [A curve that flattens, Decelerating, A slackening pace]
      say: "The trend [flattens as it goes|decelerates|loses steam over time|tapers off|starts steeply and then levels out|eases towards a plateau]."
    reverses:
      option: [A reversal, Turning around, A change of direction]
      say: "The trend [reverses its direction|turns around|doubles back|changes course][ partway through|, {ways}|, {ways} near {turn}]."

trend_slope:
  ask:
    plain: "[By how much does the trend change per {per}?|What is the slope of the trend, per {per}?]"
    brief: "[Slope per {per}?|Trend per {per}?]"
    formal:
      - "What is the [slope|gradient], per {per}, of the [least-squares|ordinary regression] line through {x}?"
      - "Quantify the average signed increment of the trend per {per}."
    casual:
      - "How [fast|quickly] is this moving on average, per {per}? Use a minus if it's going down."
      - "I want to extrapolate this with a straight line. What signed change per {per} should I plug in?"
    exercise: "<estimate> the slope of the linear trend per {per}, with its sign."
    reserved: "Put a signed rate per {per} on the drift of {x}."
  after:
    trend_direction: "[How steep is that, per {per}?|And at what rate per {per}?]"
    trend_shape: "[What is its slope per {per}, then?|So how much does it change per {per}?]"
  why: "[The line that fits best|A least-squares line|The fitted trend] {answer:rises_falls} from {start} to {end}, a change of {change} over {steps} intervals, so the slope is <about> {answer} per {per}."
  say: "[The trend {answer:rises_falls}, with a slope of|{X} is {answer:rising_falling}, at an average rate of|The trend is {answer:upward_downward}, with a gradient of] <about> {answer} per {per}."

turn_direction:
  ask:
    plain: "The trend changes direction once. [Which way does it go before and after?|Does it rise first or fall first?]"
    brief: "[Peak or valley?|Hill or valley?]"
    formal:
      - "In which order do the [rising|ascending] phase and the [falling|descending] phase of {x} occur?"
      - "Does a rise precede a decline in {x}, or the reverse?"
    casual:
      - "This [turns around|does a U-turn|changes its mind] at some point. Does it go up first, or down first?"
      - "Is this a boom followed by a bust, or a slump followed by a comeback?"
    exercise: "[Describe|State] the direction of the trend on each side of its turning point."
    reserved: "Would a sketch of {x} show a peak or a valley?"
  after:
    trend_shape.reverses: "[Which way round is that?|Does it go up first, or down first?]"
  answers:
    peak:
      option: ["A rise, then a fall", "Up, then down", A rise to a peak and a fall from it]
      say: "{X} [rises to a peak and then falls|climbs to a peak and then retreats|forms a hill: it goes up before coming back down|builds to a peak and then subsides][|, turning near {turn}]."
      why: "The <values> average <about> {start} at the beginning, {corner} around {turn} and {end} at the end."
    valley:
      option: ["A fall, then a rise", "Down, then up", A fall to a valley and a rise from it]
      say: "{X} [falls into a valley and then rises|slides into a valley and then recovers|forms a valley: it goes down before coming back up][|, turning near {turn}]."
      why: "The <values> average <about> {start} at the beginning, {corner} around {turn} and {end} at the end."

turning_point:
  ask:
    plain: "{When} does the trend [change direction|reverse|turn]?"
    brief: "[Turning point?|Turns {when}?]"
    formal:
      - "{When} does the slope of the underlying trend change sign?"
      - "{When} does the transition between the expansionary and the contractionary phase take place?"
    casual:
      - "Roughly {when} does this [turn back the other way|start heading the opposite way|do its U-turn]?"
      - "I'd like to stick a pin where this swaps direction. {When} should it go?"
    exercise: "<locate> the {moment} at which the trend reverses."
    reserved: "{When} does the tide turn for {x}?"
  after:
    turn_direction: "[And {when} does it turn?|{When} does that reversal happen?]"
    trend_shape.reverses: "{When} does [it turn|that happen]?"
  why: "Averaged over nearby <values>, the level {before:rises_falls} from <about> {start} to {corner}, turns near {answer}, and then {after:rises_falls} to {end}."
  say: "[The trend [turns|reverses|changes direction]|The turning point comes|The reversal happens] [near|close to] {answer}."
