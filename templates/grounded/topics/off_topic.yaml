off_topic:
  ask:
    plain:
      - "What is the [capital|population|currency|official language|largest city|national dish] of [Peru|Norway|Kenya|Japan|Portugal|Canada|Vietnam|Egypt|New Zealand|Poland]?"
      - "Who [wrote|directed|composed|painted|invented|discovered] [the first dictionary|that famous opera|the telescope|penicillin|the printing press|the best film of last year]?"
      - "[Who|Which team|Which country] [won|will win|hosted] the [last|next] [election|world cup|marathon|chess championship|song contest]?"
      - "Why [is the sky blue|do cats purr|does ice float|do leaves turn yellow|is the sea salty|do we dream|did the dinosaurs die out]?"
      - "How [far away is the moon|tall is a giraffe|old is the universe|deep is the ocean|do aeroplanes fly|does a vaccine work|do magnets work]?"
      - "[Who|Which company|Which instrument] [collected|owns|published|recorded|paid for] this data?"
      - "Where [was this measured|can I download more of this|is the nearest station|do penguins live|should I go on holiday]?"
      - "Should I [buy|sell|invest in|bet on|insure|borrow against] this[| now| today| next week]?"
      - "Should [I|we] [hire more staff|see a doctor|raise prices|replace the machine|call an engineer|close the shop|change supplier|take the job]?"
      - "What [time is it|day is it today|is your name|is the weather like outside|is in the news|is the meaning of life]?"
    brief:
      - "[Capital|Population|Currency|Flag] of [Chile|Finland|Ghana|India|Spain|Mexico|Turkey|Australia]?"
      - "[Buy or sell|Good investment|Diagnosis|Treatment|Legal advice|Tax due|Best laptop|Dinner ideas|Lottery numbers|Football scores]?"
      - "[P-value|ARIMA order|Hurst exponent|Lyapunov exponent|Sample entropy|GARCH parameters|Wavelet coefficients|Sharpe ratio|Fractal dimension]?"
      - "[Poem|Joke|Haiku|Riddle|Story|Recipe|Python code|SQL query|French translation], please."
      - "[Hello|Hi|Thanks|Good morning|Help|Test|Who are you|Are you there][.|?|!]"
    formal:
      - "[Please|Kindly] [draft|prepare|compose] [a contract|a cover letter|a press release|a resignation letter|a privacy policy|a grant application|the minutes of the meeting]."
      - "[Please|Kindly] [translate|render] this [request|message|description] into [German|Spanish|Mandarin|Arabic|Italian|Swahili]."
      - "What [legal|medical|financial|ethical|regulatory|tax] [advice|course of action|obligations] would you [recommend|identify] in this case?"
      - "[Report|Provide|State] the p-value of [an augmented Dickey-Fuller|a Ljung-Box|a Shapiro-Wilk|a Mann-Kendall|a KPSS|a cointegration] test."
      - "[Summarise|Discuss|Outline] [the causes of the French Revolution|the theory of relativity|the history of banking|the principles of contract law|the process of photosynthesis]."
      - "[Is the patient fit to be discharged|Is this company solvent|Does the installation comply with the regulations|Who is liable for the damage]?"
    casual:
      - "[Tell me|Know|Got] a [joke|riddle|bedtime story|fun fact|secret][| about cats| about pirates| about computers]?"
      - "[Can|Could] you write me a [poem|song|limerick|birthday card|tweet|wedding speech|rap] about [this|the sea|my dog|autumn|coffee|friendship]?"
      - "[How are you|How's your day going|What's your favourite colour|Do you like music|Are you a robot|Who made you|Do you ever get bored|What do you do for fun]?"
      - "What should I [cook tonight|watch this weekend|name my puppy|wear tomorrow|get my mum for her birthday|read next|plant in my garden]?"
      - "[Will I get rich from this|Am I going to be fired|Is my heart okay|Should I be taking pills for this|Is now a good time to buy a house|Should I quit my job]?"
      - "How do I [fix my printer|bake bread|change a tyre|learn guitar|reset my password|lose weight|get to the airport|ask for a raise]?"
      - "[Can|Could] you [book me a table|send this to my boss|order a pizza|set an alarm|play some jazz|search the web|email me a chart]?"
    exercise:
      - "[Fit|Estimate|Select|Tune] [an ARIMA|a GARCH|a hidden Markov|a state-space|a neural network|a Kalman filter|a Holt-Winters] model, and [list|report|interpret] its parameters."
      - "Write a [Python|Java|Rust|JavaScript|R|SQL|shell] [function|script|program] that [sorts a list|reverses a string|plots this|parses a date|counts words|downloads a page]."
      - "[Solve|Differentiate|Integrate|Factorise|Simplify] [x squared minus nine|the sine of x|this quadratic equation|the logarithm of x]."
      - "[Prove|Explain|Derive|State] [the central limit theorem|Bayes' rule|the theorem of Pythagoras|Newton's second law|the law of supply and demand]."
      - "[Name|List] [three planets|the oceans|five mammals|the primary colours|some prime numbers|the noble gases|two rivers in Africa]."
      - "[Conjugate|Spell|Define|Translate] the word [\"to be\"|\"necessary\"|\"harbour\"|\"butterfly\"|\"although\"]."
    reserved:
      - "[Recommend|Suggest] [a novel|a hiking route|a board game|a wine to go with fish|a name for my band|a dentist]."
      - "[Which is heavier, gold or lead|When did the Berlin Wall fall|How many legs has a spider|What rhymes with orange]?"
      - "[Run a Bayesian change-point sampler|Bootstrap a confidence band|Carry out a principal component analysis] for me."
      - "[Pretend to be a medieval knight|Plan my trip to Lisbon|Proofread my essay|Settle an argument about football]."
  why: "That is not something that the <values> can tell me."
  answers:
    declined:
      say: "I cannot [answer|help with] that. I can only describe what the series shows."
