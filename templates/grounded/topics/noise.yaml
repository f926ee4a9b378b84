noise_level:
  ask:
    plain: "What is the standard deviation of the noise, leaving aside any trend?"
    brief: "[Noise level?|Noise standard deviation?]"
    formal:
      - "What is the standard deviation of the residuals about the least-squares line?"
      - "What standard deviation characterises the unexplained variation after linear detrending?"
    casual:
      - "Leaving any trend aside, how big is the [noise|jitter|fuzz], as a standard deviation?"
      - "I need error bars around the trend line. What's one standard deviation of the noise?"
    exercise: "<estimate> the standard deviation of the noise around the linear trend of {x}."
    reserved: "Strip out the straight-line drift. How large is what remains, in root-mean-square terms?"
  after:
    trend_slope: "And how much noise is there around that line, as a standard deviation?"
    noise_distribution: "And how large is that noise, as a standard deviation?"
  why: "[Once the best straight line is removed, no pattern is left, so the rest is noise.|Apart from a straight line there is no structure, so the residuals are the noise.] The squared distances from the line average {variance:bare}, and the square root of that gives a standard deviation of <about> {answer}."
  say: "[The noise has a standard deviation of|The residual standard deviation comes to] <about> {answer}."

noise_distribution:
  ask:
    plain: "Which distribution does the noise seem to follow?"
    brief: "[Noise distribution?|Distribution of the noise?]"
    formal:
      - "With which [kind|family] of distribution are the random [fluctuations|disturbances|errors] most consistent?"
      - "Which distributional assumption is most defensible for the innovations?"
    casual:
      - "What sort of distribution do you think this noise comes from?"
      - "If I made a histogram of the noise, what shape would it have?"
    exercise: "<identify> the distribution of the noise."
    reserved: "What would a histogram of the residuals of {x} look like?"
  why: "The farthest <value> lies {farthest} standard deviations from the trend line, and the kurtosis is {kurtosis}. For comparison, uniform noise has a kurtosis of 1.8, and Gaussian noise 3."
  answers:
    gaussian:
      option: [Gaussian, Normal, Bell-shaped]
      say: "The noise [looks Gaussian|is consistent with a normal distribution|follows a bell curve, more or less]."
      why: "The deviations crowd near the centre and thin out quickly."
    uniform:
      option: [Uniform, Uniform, Evenly spread within a band]
      say: "The noise [looks uniform|is consistent with a uniform distribution|is spread evenly between two bounds]."
      why: "The deviations [fill a band evenly and stop at its edges|have hard limits and no tails]."
    heavy_tailed:
      word: heavy-tailed
      option: [Heavy-tailed, Fat-tailed, Prone to extreme values]
      say: "The noise [looks heavy-tailed|has fatter tails than a normal distribution|is heavy-tailed, with occasional extreme shocks]."
      why: "The deviations [mostly stay near the centre, but now and then land far from it|are usually small and sporadically huge]."

noise_process:
  ask:
    plain: "Which kind of random process does {x} resemble most?"
    brief: "[Type of process?|Which random process?]"
    formal:
      - "Which elementary stochastic [process|model] best [describes|accounts for] {x}?"
      - "Which data-generating mechanism is the most plausible candidate for {x}?"
    casual:
      - "What kind of randomness would produce something like this?"
      - "Is this pure static, something that keeps getting tugged back to its average, or an aimless stroll?"
    exercise: "<identify> the random process that best matches {x}."
    reserved: "If you had to simulate {x} with a textbook noise model, which would you use?"
  why: "The correlation between [neighbouring|consecutive|successive|adjacent] <values> is {memory}."
  answers:
    white:
      option: [White noise, Independent draws]
      say: "{X} [behaves like|resembles|is indistinguishable from] white noise."
      why: "[More distant ones are hardly related either, so the past is little guide to what comes next.|There is little sign of memory at longer lags either.]"
    red:
      word: mean-reverting
      option: [Correlated noise that returns to its mean, A mean-reverting autoregression]
      say: "{X} [behaves like|resembles] [mean-reverting correlated noise|a stationary autoregressive process, which keeps returning to its mean]."
      why: "[That memory fades within a few steps, so it never strays for long.|Shocks linger briefly and then decay.]"
    walk:
      word: random walk
      option: [A random walk, Accumulated random steps]
      say: "{X} [behaves like|resembles|wanders like] a random walk."
      why: "Between consecutive changes it is {change_memory}, so [each value is the last plus a fresh step|shocks persist instead of being undone]."

autocorrelation_sign:
  ask:
    plain: "Are neighbouring <values> correlated positively, negatively or hardly at all?"
    brief: "[Sign of the lag-1 autocorrelation?|Lag-1 autocorrelation sign?]"
    formal:
      - "What is the sign of the [autocorrelation at lag 1|first-order serial correlation], if it differs from zero?"
      - "Is the dependence between adjacent observations positive, negative or negligible?"
    casual:
      - "How does each <value> relate to the one just before it: similar, opposite or unrelated?"
      - "Does a high <value> usually bring another high one, a low one, or is it a coin toss?"
    exercise: "<find> the sign of the correlation between consecutive <values>."
    reserved: "Does {x} tend to persist, to zigzag or to forget from one point to the next?"
  why: "The autocorrelation at lag 1 is {memory}."
  answers:
    up:
      word: positive
      option: [Positive, Positively correlated]
      say: "[Neighbouring|Consecutive|Successive] <values> are positively correlated."
      why: "[A value above the mean tends to be followed by another one above it.|Highs tend to follow highs, and lows to follow lows.]"
    down:
      word: negative
      option: [Negative, Negatively correlated]
      say: "[Neighbouring|Consecutive|Successive] <values> are negatively correlated."
      why: "[A value above the mean tends to be followed by one below it.|Highs and lows tend to alternate.]"
    none:
      option: [Close to zero, Uncorrelated]
      say: "[Neighbouring|Consecutive|Successive] <values> are [essentially|practically|virtually] uncorrelated."
      why: "[One value says next to nothing about the one that follows.|A high is as likely to be followed by a low as by another high.]"

autocorrelation_value:
  ask:
    plain: "What is the autocorrelation at lag {lag}?"
    brief: "[Lag-{lag} autocorrelation?|Autocorrelation at lag {lag}?]"
    formal:
      - "What is the value of the sample autocorrelation function at lag {lag}?"
      - "Quantify the serial dependence of {x} at lag {lag}, as a correlation coefficient."
    casual:
      - "If I [shift|slide] this along by {lag} and correlate it with itself, what do I get?"
      - "My textbook keeps mentioning autocorrelation. What would it be here at lag {lag}?"
    exercise: "<estimate> the autocorrelation coefficient at lag {lag}."
    reserved: "Read the correlogram of {x} at lag {lag}."
  say: "[The autocorrelation at lag {lag} is|At lag {lag}, the autocorrelation comes to|The lag-{lag} coefficient is] <about> {answer}."
