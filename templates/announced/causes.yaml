# Causes of announced events, for each domain of the `synthetic` source, and for `any` other series.
# The text always states an event's effect, so a cause must suit a rise as well as a fall.

any:
  lasting_cause: |
    [a change of policy|a new supplier|a reorganisation|a revised method of measurement|an equipment upgrade|a new contract|a change in regulation|a new definition of what is counted]
  passing_cause: |
    [a special event|maintenance work|a spell of unusual weather|a short trial|a temporary rule|a supply disruption|an industrial dispute|a one-off campaign]

web service:
  lasting_cause: |
    [a new release|a move to another data centre|a change of load balancer|a rewritten caching layer]
  passing_cause: |
    [a load test|a product launch|a rolling restart|a visit from a web crawler]

database:
  lasting_cause: |
    [a schema migration|a new indexing strategy|an engine upgrade|a resharding]
  passing_cause: |
    [a bulk import|a full backup|a failover drill|a vacuum job]

mobile network:
  lasting_cause: |
    [a new antenna|a spectrum reallocation|a retired neighbouring mast]
  passing_cause: |
    [a stadium concert|a fibre repair|a street parade]

power grid:
  lasting_cause: |
    [a new interconnector|a tariff reform|a smelter's closure|a rebuilt transformer]
  passing_cause: |
    [a heatwave|a cold snap|line maintenance|a demand-response trial]

wind farm:
  lasting_cause: |
    [a blade retrofit|a new control algorithm|a neighbouring wind farm]
  passing_cause: |
    [a curtailment order|a passing storm|icing|a bird migration]

building:
  lasting_cause: |
    [a new tenant|a renovated ventilation system|a hybrid-working policy]
  passing_cause: |
    [a conference|a fire drill|a boiler service|deep cleaning]

water utility:
  lasting_cause: |
    [a new housing estate|a replaced trunk main|a different treatment process]
  passing_cause: |
    [a hosepipe ban|a flushing programme|a burst pipe's repair]

weather:
  lasting_cause: |
    [a relocation of the station|a new type of sensor|a change in the surrounding land]
  passing_cause: |
    [an approaching front|a blocking anticyclone|a coastal wind|a deep depression]

air quality:
  lasting_cause: |
    [a low-emission zone|a new bypass|a relocated inlet]
  passing_cause: |
    [wildfire smoke|a temperature inversion|a firework display|nearby demolition]

river:
  lasting_cause: |
    [a new dam upstream|a dredged channel|a restored wetland]
  passing_cause: |
    [a reservoir release|snowmelt|a dry spell|work on a weir]

retail:
  lasting_cause: |
    [a competitor's move|a new store layout|longer opening hours|a loyalty scheme]
  passing_cause: |
    [a promotion|a delivery strike|a stocktake|roadworks outside]

online shop:
  lasting_cause: |
    [a redesigned checkout|a new pricing model|a change in search rankings]
  passing_cause: |
    [a flash sale|an influencer's video|a payment provider's maintenance]

warehouse:
  lasting_cause: |
    [a new sorting robot|a change of carrier|a merger of two depots]
  passing_cause: |
    [a port strike|an inventory count|a product recall|a customs backlog]

road traffic:
  lasting_cause: |
    [a new toll|an extra lane|a changed speed limit]
  passing_cause: |
    [resurfacing|a football final|a diversion|dense fog]

public transport:
  lasting_cause: |
    [a new timetable|a fare reform|a route extension]
  passing_cause: |
    [engineering work|a marathon|a drivers' strike|a trade fair]

factory:
  lasting_cause: |
    [a retooling|a different alloy|a new shift pattern]
  passing_cause: |
    [a rush order|a test batch|a tool change|operator training]

chemical plant:
  lasting_cause: |
    [a new catalyst|a different feedstock|a retuned controller]
  passing_cause: |
    [a cleaning cycle|a grade changeover|a pump overhaul]

hospital:
  lasting_cause: |
    [a new referral pathway|a merged ward|a change in triage]
  passing_cause: |
    [a norovirus outbreak|a vaccination drive|a staff walkout]

patient monitor:
  lasting_cause: |
    [a new medication|an adjusted dose|a change of ventilator setting]
  passing_cause: |
    [a physiotherapy session|a bedside procedure|a short infusion]

call centre:
  lasting_cause: |
    [a new chatbot|a revised script|an outsourcing deal]
  passing_cause: |
    [a billing run|a mailshot|a staff training day]

market:
  lasting_cause: |
    [a central bank's decision|a change in listing rules|a takeover]
  passing_cause: |
    [an index rebalancing|an earnings season|a short-selling ban]

economy:
  lasting_cause: |
    [a tax reform|a trade agreement|a statistical rebasing]
  passing_cause: |
    [a stimulus package|a general strike|a temporary embargo]

tourism:
  lasting_cause: |
    [a new flight route|a tourist tax|a refurbished wing]
  passing_cause: |
    [a music festival|a ferry strike|a sailing regatta]

farm:
  lasting_cause: |
    [a switch to organic methods|a land purchase|a new subsidy]
  passing_cause: |
    [a drought|a late frost|a veterinary quarantine]

company:
  lasting_cause: |
    [an acquisition|a new price list|a restructuring]
  passing_cause: |
    [a marketing push|a hiring freeze|a legal dispute]
