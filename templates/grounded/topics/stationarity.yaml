is_stationary:
  ask:
    plain: "Does {x} look stationary?"
    brief: "[Stationary?|Is it stationary?]"
    formal:
      - "Is {x} consistent with a [stationary|weakly stationary] process?"
      - "Can the first two moments of {x} reasonably be regarded as time-invariant?"
    casual:
      - "Does this behave the same way all along? I mean, is it stationary?"
      - "My method assumes stationarity. Am I safe to use it on this as it stands?"
    exercise: "<decide> whether {x} appears to be stationary."
    reserved: "Would any one slice of {x} have the same statistics as any other?"
  why: "<in_four>, {x} has means of {means}, and standard deviations of {stds}."
  answers:
    "yes":
      option: ["Yes, stationary", "Yes, its statistics stay the same"]
      say: "{X} [looks|appears|seems] stationary[|, with a stable level and spread]."
      why: "[Neither changes much, and there is no cycle.|Neither shows a lasting change, and no pattern repeats.]"
    "no":
      option: ["No, not stationary", "No, its statistics change over time"]
      say: "{X} [does not look stationary|is not stationary|appears non-stationary][|, because its {what} changes over time]."
      why: "[The {what} differs too much from part to part to be chance.|Stationarity needs a constant {what}, and this one moves.]"

what_drifts:
  ask:
    plain: "Which changes over time, if either: the level or the spread?"
    brief: "[Level, spread or neither changing?|Does the level or the spread change?]"
    formal:
      - "Which of the mean and the variance, if either, [depends on|varies with] time?"
      - "Is there evidence of a shifting location, of heteroscedasticity, or of neither?"
    casual:
      - "Does the level of this change as it goes, or its spread, or neither?"
      - "Is it the baseline that's on the move here, the amount of wobble, or neither?"
    exercise: "<decide> whether the level or the spread of {x} changes over time."
    reserved: "Is it the centre of {x} that is unstable, its width, or neither?"
  answers:
    level:
      option: [Only the level, The mean]
      say: "[The level changes over time, while the spread around it stays the same|The mean moves, but the fluctuations keep their size]."
      why: "<in_four>, {x} has means of {means}. Within those parts, the average move between neighbouring <values> changes little: {moves}."
    spread:
      option: [Only the spread, The variance]
      say: "[The spread changes over time, while the level stays the same|The fluctuations change in size around a fixed mean]."
      why: "<in_four>, {x} has similar means, {means}, but standard deviations of {stds}."
    neither:
      option: [Neither of them, Neither]
      say: "[Both the level and the spread stay the same over time|Neither the mean nor the variance changes appreciably]."
      why: "<in_four>, {x} has similar means, {means}, and similar standard deviations, {stds}."
