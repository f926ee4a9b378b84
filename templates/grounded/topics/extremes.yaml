maximum:
  ask:
    plain: "What is the <highest> <value>[| in {x}]?"
    brief: "[Maximum?|Highest value?|Peak value?|Max?]"
    formal:
      - "What is the maximum value that {x} [attains|reaches|records]?"
      - "What is the least upper bound of the recorded values?"
    casual:
      - "[How high does this get?|What does this top out at?|What's the biggest number in here?]"
      - "I'm planning capacity and need the biggest figure this ever hits. What is it?"
    exercise: "<find> the <highest> value of {x}."
    reserved: "What is the tightest ceiling that {x} never exceeds?"
  after:
    minimum: "[And the highest?|What about the maximum?|And at the other extreme?]"
    maximum_position: "[How high is it there?|And what is the value at that point?]"
    maximum_quarter: "And how high does it get there?"
  say: "[The <highest> <value> is {answer}|{X} [peaks|tops out|culminates] at {answer}|The maximum is {answer}][|, {at:at}|, {at:at}]."

minimum:
  ask:
    plain: "What is the <lowest> <value>[| in {x}]?"
    brief: "[Minimum?|Lowest value?|Min?]"
    formal:
      - "What is the minimum value that {x} [attains|reaches|records]?"
      - "What is the greatest lower bound of the recorded values?"
    casual:
      - "[How low does this get?|What does this bottom out at?|What's the smallest number in here?]"
      - "I'm choosing where the axis should start. What's the tiniest figure in here?"
    exercise: "<find> the <lowest> value of {x}."
    reserved: "What is the tightest floor that {x} never goes beneath?"
  after:
    maximum: "[And the lowest?|What about the minimum?|And at the other extreme?]"
    minimum_position: "[How low is it there?|And what is the value at that point?]"
    minimum_quarter: "And how low does it get there?"
  say: "[The <lowest> <value> is {answer}|{X} [bottoms out at|gets down to|has a low of] {answer}|The minimum is {answer}][|, {at:at}|, {at:at}]."

value_range:
  ask:
    plain: "How far apart are the highest and the lowest <value>?"
    brief: "[Range?|Maximum minus minimum?]"
    formal:
      - "What is the range of {x}, [from its minimum to its maximum|measured between its extremes]?"
      - "What is the peak-to-peak extent of the observations?"
    casual:
      - "How big is the distance from the very bottom to the very top?"
      - "From its lowest point to its highest, how much ground does this cover?"
    exercise: "<calculate> the difference between the largest and the smallest <value>."
    reserved: "How tall must a chart be, in the data's own units, to hold all of {x}?"
  after:
    maximum: "How far is that above the lowest value?"
    minimum: "How far is that below the highest value?"
  why: "[The highest <value> is {high} and the lowest is {low}|{X} reaches {high} {high_at:at} and {low} {low_at:at}], so the range is {high:term} - {low:term} = {answer}."
  say: "[The <values> span a range of {answer}|The range is {answer}|The extremes lie {answer} apart][|, from {low} to {high}]."

maximum_position:
  ask:
    plain: "{When} is {x} [highest|at its maximum]?"
    brief: "[Highest {when}?|Position of the maximum?|Peak position?]"
    formal:
      - "{When} does {x} [attain|reach|record] its [maximum|global maximum]?"
      - "{When} is the apex of {x} observed?"
    casual:
      - "{When} does this [peak|top out|hit its high point]?"
      - "I want to annotate the tallest point with an arrow. {When} is it?"
    exercise: "<locate> the {moment} of the largest <value>."
    reserved: "{When} is the high-water mark of {x} set?"
  after:
    maximum: "[{When} does it reach that?|And {when} is that?]"
    minimum_position: "And {when} is it highest?"
  say: "[{X} [is highest|peaks|reaches its maximum|tops out]|The [peak|high point] comes] {answer:at}[|, with a value of {value}]."

minimum_position:
  ask:
    plain: "{When} is {x} [lowest|at its minimum]?"
    brief: "[Lowest {when}?|Position of the minimum?]"
    formal:
      - "{When} does {x} [attain|reach|record] its [minimum|global minimum]?"
      - "{When} is the absolute minimum of {x} registered?"
    casual:
      - "{When} does this [bottom out|hit rock bottom|hit its low point]?"
      - "I want to circle the deepest point. {When} is it?"
    exercise: "<locate> the {moment} of the smallest <value>."
    reserved: "{When} is {x} at its lowest ebb?"
  after:
    minimum: "[{When} does it reach that?|And {when} is that?]"
    maximum_position: "And {when} is it lowest?"
  say: "[{X} [is lowest|bottoms out|reaches its minimum]|The [trough|low point] comes] {answer:at}[|, with a value of {value}]."

maximum_quarter:
  ask:
    plain: "In which quarter of {x} is the highest <value>?"
    brief: "[Quarter with the maximum?|Peak in which quarter?]"
    formal: "If {x} is [divided|partitioned] into four equal parts, which quarter contains its maximum?"
    casual:
      - "If I [cut|chop|slice] this into four, which quarter has the top value?"
      - "Imagine this printed across four equal pages. Which quarter gets the tallest point?"
    exercise: "<identify> the quarter of {x} that holds the largest <value>."
    reserved: "Which of four equal slices of {x} can claim the record high?"
  why: "The <highest> <value>, {value}, is {at:at}, and the {answer} quarter runs from {quarter_start} to {quarter_end}."
  answers: &quarters
    first: {option: [The first quarter, First]}
    second: {option: [The second quarter, Second]}
    third: {option: [The third quarter, Third]}
    fourth: {option: [The fourth quarter, Fourth]}
  say: "The [highest value|maximum|peak] [lies|falls|is|occurs] in the {answer} quarter[| of {x}]."

minimum_quarter:
  ask:
    plain: "In which quarter of {x} is the lowest <value>?"
    brief: "[Quarter with the minimum?|Low in which quarter?]"
    formal: "If {x} is [divided|partitioned] into four equal parts, which quarter contains its minimum?"
    casual:
      - "If I [cut|chop|slice] this into four, in which quarter does it bottom out?"
      - "Imagine this printed across four equal pages. Which quarter gets the deepest point?"
    exercise: "<identify> the quarter of {x} that holds the smallest <value>."
    reserved: "Which of four equal slices of {x} can claim the record low?"
  after:
    maximum_quarter: "And which quarter has the lowest one?"
  why: "The <lowest> <value>, {value}, is {at:at}, and the {answer} quarter runs from {quarter_start} to {quarter_end}."
  answers: *quarters
  say: "The [lowest value|minimum|low point] [lies|falls|is|occurs] in the {answer} quarter[| of {x}]."

first_extreme:
  ask:
    plain: "Which comes first, the maximum or the minimum?"
    brief: "[Which extreme is earlier?|Maximum or minimum first?]"
    formal:
      - "Which of its two global extremes does {x} [attain|reach] first?"
      - "Which occurs earlier in time, the global maximum or the global minimum?"
    casual:
      - "Which does this hit [first|sooner], its high or its low?"
      - "Scrolling from the beginning, do I bump into the maximum or the minimum first?"
    exercise: "<decide> which of the two extremes of {x} occurs earlier."
    reserved: "Reading from left to right, do you meet the summit or the floor of {x} first?"
  why: "The maximum, {high}, comes {high_at:at}, and the minimum, {low}, {low_at:at}."
  answers:
    maximum:
      option: [The maximum, The high]
      say: "[The maximum [comes before|precedes] the minimum|{X} reaches its high before its low]."
    minimum:
      option: [The minimum, The low]
      say: "[The minimum [comes before|precedes] the maximum|{X} reaches its low before its high]."

largest_jump:
  ask:
    plain: "How large is the biggest change from one <value> to the next, ignoring its sign?"
    brief: "[Largest one-step change?|Biggest jump?]"
    formal:
      - "What is the maximum absolute difference between [consecutive|successive] <values>?"
      - "What is the magnitude of the most pronounced first difference?"
    casual:
      - "Up or down, what's the most that this ever moves in one go?"
      - "What's the nastiest lurch between two neighbouring points, ignoring direction?"
    exercise: "<find> the size of the largest change between two neighbouring <values>."
    reserved: "By how much does {x} move in its most violent single step, in either direction?"
  why: "[The [steepest|sharpest|biggest] move ends {at:at}, where|Several moves tie for the biggest. In the one that ends {tied_at:at},] {x} goes from {before} to {after}, a {way} of {answer}.[| A typical move is <about> {usual}.]"
  say: "[The largest change between neighbouring <values> is|The biggest single move is|The sharpest jump measures] {answer}[|, {at:at}]."
