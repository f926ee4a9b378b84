# What `tsllm ask nano` answers. A user's question is matched against each `cue` in turn, and the first match decides.
# The questions and options are worded as in the corpus, and `least` is the shortest series that it asks them about.
longest: 1200
# Figures, causes, advice and the future. The model can write figures, but they are guesses.
declined: >-
  \b(when|where|why|who|should|will|next|forecast|predict\w*|cause[sd]?|reason|value of|p-value|coefficient|slope)\b|\bhow (much|long|large|big|high|low|often|fast|strong|steep)\b|\bwhat('s| is| was) (the|its) (period|lag|amplitude|variance|volatility|level|(auto)?correlation)\b
questions:
  - cue: \b(leads?|leader|leading|follows?|lags?)\b.*\b(other|series|which)\b|\b(which|one)\b.*\b(leads?|lags?)\b
    series: 2
    least: 64
    text: Does one series lead the other, and if so which?
    options: [Series 1 leads, Series 2 leads, They move in step]
  - cue: \bauto.?correlat|\bneighbou?ring
    least: 64
    text: Are neighbouring values correlated positively, negatively or hardly at all?
    options: [Positive, Negative, Close to zero]
  - cue: \bcorrelat|\bmove together|\brelated\b
    series: 2
    text: How are the two series correlated, if at all?
    options: [Positively correlated, Negatively correlated, Essentially uncorrelated]
  - cue: \bwhich\b.*\b(more (variable|volatile)|varies more|standard deviation)
    series: 2
    text: Which series has the larger standard deviation?
    options: [Series 1, Series 2]
  - cue: \b(missing|gaps?)\b
    gaps: true
    least: 16
    text: Are any values missing?
    options: [Some values are missing, No value is missing]
  - cue: \bquarter\b.*\b(highest|maximum|peak)|\b(highest|maximum|peak).*\bquarter\b
    least: 16
    text: In which quarter of the series is the highest value?
    options: &quarters [The first quarter, The second quarter, The third quarter, The fourth quarter]
  - cue: \bquarter\b.*\b(lowest|minimum)|\b(lowest|minimum).*\bquarter\b
    least: 16
    text: In which quarter of the series is the lowest value?
    options: *quarters
  - cue: \bwhich half\b
    least: 16
    text: Which half of the series has the higher mean?
    options: [The first half, The second half]
  - cue: \bstationar
    least: 112
    text: Does the series look stationary?
    options: [Stationary, Not stationary]
  - cue: \brandom (walk|process)|\bwhite noise|\bmean.revert
    least: 128
    text: Which kind of random process does the series resemble most?
    options: [White noise, Correlated noise that returns to its mean, A random walk]
  - cue: \b(amplitude|swings)\b
    least: 64
    text: What happens to the size of the cycle's swings over time?
    options: [The swings grow, The swings shrink, The swings keep their size]
  - cue: \b(volatil|varian|variab|noisier|calmer)
    least: 96
    text: What happens to the volatility of the series over time?
    options: [It becomes more volatile, It becomes calmer, Its volatility stays the same]
  - cue: \b(anomal|outlier|spike|unusual|abnormal|glitch)
    least: 96
    text: Does the series contain an anomaly?
    options: [It has an anomaly, It has no anomaly]
  - cue: \b(shift|jump|step change|change.?point|structural break|new level|level chang)
    least: 64
    text: Does the series move to a new level at some point, and if so which way?
    options: [A jump to a higher level, A drop to a lower level, No change of level]
  - cue: \b(season|cycl|periodic|repeat|oscillat|(daily|weekly|monthly|yearly|annual) (pattern|rhythm))
    least: 96
    text: Does the series repeat in a regular cycle?
    options: [A repeating cycle, No repeating cycle]
  - cue: \b(linear|straight|accelerat|speeding up|slowing|level+ing off|shape\b.*\btrend|trend\b.*\bshape)
    least: 48
    text: What shape does the trend take?
    options: [A straight line, A curve that steepens, A curve that flattens, A reversal]
  - cue: \b(trend|direction|which way|ris(e|es|ing)\b|fall(s|ing)?\b|grow|declin|increas|decreas|upward|downward|going (up|down)|up or down)
    text: What is the overall direction of the series?
    options: [Upward, Downward, No clear trend]
