same_shape:
  ask:
    plain: "Leaving level and scale aside, do the two series have the same shape?"
    brief: "[Same shape?|Alike in shape?]"
    formal:
      - "Is one series essentially a rescaled and offset [copy|replica] of the other?"
      - "Are the two profiles equivalent up to a positive affine transformation?"
    casual:
      - "If I stretched one up or down and laid it over the other, would they match?"
      - "Are these two basically twins once you ignore their size?"
    exercise: "<decide> whether the two series agree in shape once both are standardised."
    reserved: "Could these be the same quantity, measured in different units?"
  answers:
    "yes":
      option: ["Yes, the same shape", "Yes, they match"]
      say: "[Apart from level and scale, the two series have the same shape|The two are near copies of each other, up to scale and offset|They trace almost identical outlines][|, with a correlation of {r}]."
      why: "Once both are [standardised|put on a common scale], they rise and fall together at nearly every turn, with a correlation of {r}."
    "no":
      option: ["No, different shapes", "No, they do not match"]
      say: "[Even apart from level and scale, the two series have different shapes|No rescaling would make one look like the other|Their outlines are dissimilar][|, with a correlation of {r}]."
      why: "Once both are [standardised|put on a common scale], their peaks and troughs do not line up, and their correlation is {r}."

same_trend:
  ask:
    plain: "Do the two series trend in the same direction or in opposite ones?"
    brief: "[Same or opposite trends?|Trends: same or opposite?]"
    formal:
      - "Do the long-run trends of the two series agree or differ in direction?"
      - "Are the secular tendencies of the two series concordant or discordant?"
    casual:
      - "Are these two heading the same way, or opposite ways?"
      - "Are these two pulling in the same direction, or is it a tug of war?"
    exercise: "[Compare|Contrast] the directions in which the two series trend."
    reserved: "Over the long haul, are the two series fellow travellers or do they part ways?"
  why: "From the first 25% of <window> to the last 25%, the average of Series 1 goes from {start_1} to {end_1}, and that of Series 2 from {start_2} to {end_2}."
  answers:
    same:
      option: [The same direction, They agree]
      say: "[The two series trend in the same direction|Their trends point the same way][{claim}|: both go {way_1}]."
    opposite:
      option: [Opposite directions, They disagree]
      say: "[The two series trend in opposite directions|Their trends point opposite ways][{claim}|: Series 1 goes {way_1} while Series 2 goes {way_2}]."

faster_cycle:
  ask:
    plain: "Which series repeats more quickly, if either?"
    brief: "[Faster cycle?|Which has the shorter period?]"
    formal:
      - "Which series, if either, oscillates at the higher frequency?"
      - "Which series, if either, completes its oscillation more rapidly?"
    casual:
      - "Does one of these cycle faster than the other, and which?"
      - "If these were two drummers, which would be playing faster, if either?"
    exercise: "<identify> the series with the shorter cycle, if the cycles differ."
    reserved: "Which of the two beats at the quicker tempo, if either does?"
  why: "Series 1 repeats <about> {period_1:every}, and Series 2 {period_2:every}."
  answers:
    first: {option: [Series 1, The first series], say: "Series 1 [repeats more quickly than|has a shorter period than|oscillates faster than] Series 2."}
    second: {option: [Series 2, The second series], say: "Series 2 [repeats more quickly than|has a shorter period than|oscillates faster than] Series 1."}
    neither:
      option: [They have the same period, Neither]
      why: "So neither is clearly faster."
      say: "[The two series repeat at the same pace|Both have the same period][|, {period_1:about}]."

noisier:
  ask:
    plain: "Relative to its own overall variation, which series is noisier?"
    brief: "[Noisier, relative to its own variation?|Which has the larger share of noise?]"
    formal:
      - "In which series does noise account for the larger share of the variation?"
      - "After normalisation, which series is more heavily contaminated by random error?"
    casual:
      - "If I drew both at the same height, which would look [noisier|rougher|fuzzier|scruffier]?"
      - "With each plotted on its own axis, which of these is the grainier, messier one?"
    exercise: "<identify> the series with the lower signal-to-noise ratio."
    reserved: "Which of the two is in more need of smoothing, whatever its units?"
  why: "The point-to-point jitter amounts to <about> {share_1} of the standard deviation in Series 1, and {share_2} in Series 2."
  answers:
    first: {option: [Series 1, The first series], say: "[Relative to its own variation|As a share of its overall movement], Series 1 has more noise than Series 2."}
    second: {option: [Series 2, The second series], say: "[Relative to its own variation|As a share of its overall movement], Series 2 has more noise than Series 1."}
    close:
      say: "[Neither is clearly noisier|There is little to choose between them]: relative to their own variation, both are about equally rough."

more_variable:
  ask:
    plain: "Which series has the larger standard deviation?"
    brief: "[Larger variance?|Which varies more?]"
    formal:
      - "Which of the two series is more dispersed, in absolute terms?"
      - "For which series is the unnormalised variance greater?"
    casual:
      - "Going by the raw numbers, which of these [varies|moves around] more?"
      - "In plain numbers, which of these bounces around over a wider spread?"
    exercise: "<identify> the series whose standard deviation is larger."
    reserved: "Drawn on one shared axis, which of the two would take up more room?"
  why: "The standard deviation is {std_1} for Series 1 and {std_2} for Series 2."
  answers:
    first: {option: [Series 1, The first series], say: "Series 1 [has a larger standard deviation than|varies more widely than|is more dispersed than] Series 2[|, {std_1} against {std_2}]."}
    second: {option: [Series 2, The second series], say: "Series 2 [has a larger standard deviation than|varies more widely than|is more dispersed than] Series 1[|, {std_2} against {std_1}]."}
    close:
      say: "[It is nearly a tie|Neither by much]: their standard deviations are almost equal[|, at {std_1} and {std_2}]."
