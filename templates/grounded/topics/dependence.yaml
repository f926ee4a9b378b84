correlation_sign:
  ask:
    plain: "How are the two series correlated, if at all?"
    brief: "[Sign of their correlation?|Correlation sign?]"
    formal:
      - "What is the sign of the linear [correlation|association] between the two series, if it differs from zero?"
      - "Is the contemporaneous relationship between the series direct, inverse or absent?"
    casual:
      - "Do these two move together, against each other, or neither?"
      - "Are these two partners, opposites like a seesaw, or strangers?"
    exercise: "<decide> whether the two series are correlated, and in which sense."
    reserved: "Which way would a scatter plot of one series against the other tilt, if at all?"
  why: "Their correlation coefficient is {r}, on a scale where 1 means perfect agreement, -1 a mirror image and 0 no linear link."
  answers:
    up:
      word: positive
      option: [Positively correlated, They move together]
      say: "[The two series are positively correlated|The relationship is positive: when one is high, the other tends to be high too|They move in tandem, so the sign is positive][| (r = {r})]."
    down:
      word: negative
      option: [Negatively correlated, They move against each other]
      say: "[The two series are negatively correlated|The relationship is negative: when one is high, the other tends to be low|They are inversely related, so the sign is negative][| (r = {r})]."
    none:
      option: [Essentially uncorrelated, They have no linear relation]
      say: "[The two series are essentially uncorrelated|There is practically no linear relationship between them|Knowing one says little about the other at the same moment][|: the correlation is {r}]."
    weak_up:
      say: "[They are only weakly related|The link is loose]: the correlation is positive, but [modest|too small to lean on][|, at {r}]."
    weak_down:
      say: "[They are only weakly related|The link is loose]: the correlation is negative, but [modest|too small to lean on][|, at {r}]."

correlation_value:
  ask:
    plain: "What is the correlation between the two series?"
    brief: "[Their correlation?|Correlation?]"
    formal:
      - "What is the Pearson correlation coefficient of the two series?"
      - "Quantify the strength of the linear comovement, as a correlation coefficient."
    casual:
      - "How correlated are these two, from -1 to 1?"
      - "Somebody is bound to ask me for the correlation of these two. What do I tell them?"
    exercise: "<estimate> the correlation coefficient between the two series."
    reserved: "Put a number on how tightly the two series covary, as Pearson would."
  after:
    correlation_sign: "[Can you put a number on that?|What is the coefficient, roughly?]"
    same_shape: "What is their correlation, then?"
    same_trend: "And how strongly are they correlated?"
  say: "[Their correlation is|The correlation coefficient comes to|The two correlate at] <about> {answer}."

leader:
  ask:
    plain: "Does one series lead the other, and if so which?"
    brief: "[Which leads?|Leader?]"
    formal:
      - "Which series, if either, [anticipates|precedes|foreshadows] the movements of the other?"
      - "Does either series qualify as a leading indicator of the other, and which?"
    casual:
      - "Does one of these move first, with the other [following|trailing behind|playing catch-up]?"
      - "Is one of these a copycat, and if so, who goes first?"
    exercise: "<find> the lead-lag relation between the two series."
    reserved: "Which of the two could serve as an early warning for the other, if either?"
  answers:
    first:
      option: [Series 1 leads, Series 2 follows Series 1]
      say: "[Series 1 leads, and Series 2 follows it|Series 1 moves first, and Series 2 trails it][| by {delay}]."
      why: &delay "Series {follower} [repeats|echoes|retraces] the moves of Series {ahead} after {delay}. With that shift their correlation is {aligned}, and without it {r}."
    second:
      option: [Series 2 leads, Series 1 follows Series 2]
      say: "[Series 2 leads, and Series 1 follows it|Series 2 moves first, and Series 1 trails it][| by {delay}]."
      why: *delay
    neither:
      option: [They move in step, Neither follows the other]
      say: "[The two series move in step, with no delay|Neither leads: their movements are simultaneous|They are synchronised, so neither is ahead]."
      why: "The two match best with no shift at all, where their correlation is {r}."

lag:
  ask:
    plain: "By how long does one series follow the other{in_steps}?"
    brief: "[Lag{in_steps}?|Delay between them{in_steps}?]"
    formal:
      - "What is the magnitude of the lag at which the two series align best{in_steps}?"
      - "What latency separates the two series{in_steps}?"
    casual:
      - "One of these trails the other. By how much{in_steps}?"
      - "One of these is like a delayed replay of the other. How late is it{in_steps}?"
    exercise: "<estimate> the delay of one series behind the other{in_steps}."
    reserved: "How much of a head start does the earlier series have{in_steps}?"
  after:
    leader: "[By how long{in_steps}?|And how long is that delay{in_steps}?]"
  why: "Series {follower} [repeats|echoes|retraces] the moves of Series {ahead} with a delay of {answer}. Their correlation is highest at that shift, reaching {aligned}, against {r} with no shift."
  say: "[{claim}One series follows the other by|Series {follower} follows Series {ahead} by|The delay between them is|The lag is|They are offset by] {answer}."

granger_cause:
  ask:
    plain: "Do the last three values of either series help to predict the other, beyond its own past?"
    brief: "[Granger causality, with three lags?|Which Granger-causes which?]"
    formal:
      - "With three lags, in which direction, if any, is there evidence of Granger causality?"
      - "Conditional on three own lags, does either series carry incremental predictive information about the other?"
    casual: "If I know a series' own last three values, do the other's last three help me predict it?"
    exercise: "<decide> whether either series Granger-causes the other, using three lags."
    reserved: "In a three-lag autoregression, which series earns a place among the other's predictors, if either?"
  why: "When Series 2 is predicted from its own last three values, adding those of Series 1 cuts the squared error by {forward}. The other way round, the cut is {backward}. A cut of a few percent can arise by chance."
  answers:
    first:
      option: [Series 1 helps to predict Series 2, Series 1 Granger-causes Series 2]
      say: "[Series 1 Granger-causes Series 2|The past of Series 1 improves forecasts of Series 2], but not the reverse."
    second:
      option: [Series 2 helps to predict Series 1, Series 2 Granger-causes Series 1]
      say: "[Series 2 Granger-causes Series 1|The past of Series 2 improves forecasts of Series 1], but not the reverse."
    neither:
      option: [Neither helps to predict the other, Neither Granger-causes the other]
      say: "[Neither series Granger-causes the other|Neither one's past adds anything useful to forecasts of the other]."
