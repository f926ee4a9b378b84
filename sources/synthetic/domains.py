"""What generated series are said to measure: domains, and their metrics with units and usual levels."""

from typing import Literal, NamedTuple

Kind = Literal["amount", "price", "count", "share", "gauge"]


class Metric(NamedTuple):
    """A quantity that a generated series is said to measure. Its level is drawn from `low` to `high`.

    An amount is never negative and varies in proportion to its level. A price is an amount that varies little and
    never reaches zero, a count is a whole amount, and a share is a percentage. A gauge, such as a temperature, varies
    by about `spread` whatever its level.
    """

    kind: Kind
    name: str
    unit: str | None
    low: float
    high: float
    spread: float = 0


class Domain(NamedTuple):
    """A field that generated series are said to come from, such as a wind farm, with its metrics and frequencies."""

    name: str
    description: str
    site: str  # a noun such as "turbine", which is numbered in a system's channel names
    freqs: tuple[str, ...]
    metrics: tuple[Metric, ...]
    weekly: bool = True  # whether weekends differ from weekdays


def _amount(name: str, unit: str | None, low: float, high: float) -> Metric:
    return Metric("amount", name, unit, low, high)


def _price(name: str, unit: str, low: float, high: float) -> Metric:
    return Metric("price", name, unit, low, high)


def _count(name: str, low: float, high: float) -> Metric:
    return Metric("count", name, None, low, high)


def _share(name: str, low: float, high: float) -> Metric:
    return Metric("share", name, "%", low, high)


def _gauge(name: str, unit: str | None, low: float, high: float, spread: float) -> Metric:
    return Metric("gauge", name, unit, low, high, spread)


_TELEMETRY = ("10s", "min", "5min", "15min", "h")
_METERED = ("10min", "15min", "30min", "h", "D")
_TRADE = ("h", "D", "W", "M")
_BOOKS = ("W", "M", "Q", "Y")

# fmt: off
DOMAINS = (
    Domain("web service", "Monitoring of a web service.", "host", _TELEMETRY, (
        _amount("request rate", "req/s", 20, 20_000), _amount("response time", "ms", 15, 900),
        _share("CPU usage", 10, 70), _share("memory usage", 30, 75), _share("cache hit rate", 60, 92),
        _amount("outbound traffic", "Mbit/s", 5, 900), _count("server errors", 0.2, 60),
        _count("open connections", 20, 9000),
    )),
    Domain("database", "Metrics of a database cluster.", "replica", _TELEMETRY, (
        _amount("query latency", "ms", 2, 300), _amount("replication lag", "s", 0.2, 30),
        _amount("disk writes", "MB/s", 3, 400), _amount("commit rate", "tx/s", 50, 8000),
        _share("buffer pool usage", 40, 85), _share("disk usage", 20, 75), _count("deadlocks", 0.1, 4),
        _count("slow queries", 0.5, 200),
    )),
    Domain("mobile network", "Counters from a mobile network.", "cell", ("5min", "15min", "h", "D"), (
        _amount("downlink throughput", "Mbit/s", 8, 600), _amount("uplink volume", "GB", 0.5, 90),
        _amount("jitter", "ms", 1, 30), _gauge("signal strength", "dBm", -105, -70, 3),
        _share("channel occupancy", 15, 70), _count("dropped calls", 0.3, 40), _count("handovers", 30, 5000),
    )),
    Domain("power grid", "Readings from an electricity grid.", "substation", _METERED, (
        _amount("electricity demand", "MW", 15, 30_000), _amount("reactive power", "MVAr", 2, 300),
        _amount("feeder current", "A", 60, 900), _gauge("line voltage", "kV", 108, 114, 0.6),
        _gauge("transformer oil temperature", "°C", 35, 65, 4), _amount("spot price", "EUR/MWh", 25, 160),
        _gauge("net imports", "MW", -400, 400, 150), _count("breaker trips", 0.05, 1.5),
    )),
    Domain("wind farm", "Telemetry from a wind farm.", "turbine", ("min", "10min", "h", "D"), (
        _amount("power output", "kW", 300, 2500), _amount("wind speed", "m/s", 5, 11),
        _gauge("rotor speed", "rpm", 10, 15, 1.2), _gauge("gearbox temperature", "°C", 50, 72, 3),
        _amount("tower vibration", "mm/s", 0.8, 6), _gauge("blade pitch", "degrees", 0, 8, 2),
        _count("yaw corrections", 0.5, 20),
    ), weekly=False),
    Domain("building", "Meters and sensors of an office building.", "floor", _METERED, (
        _amount("electricity use", "kWh", 8, 900), _amount("heating load", "kW", 10, 400),
        _amount("water use", "litres", 60, 6000), _gauge("indoor temperature", "°C", 19, 24, 0.7),
        _gauge("carbon dioxide", "ppm", 600, 900, 55), _share("indoor humidity", 35, 55),
        _count("badge entries", 3, 700), _count("lift journeys", 5, 400),
    )),
    Domain("water utility", "Measurements from a water supply network.", "district", _METERED, (
        _amount("inflow", "m³/h", 40, 5000), _gauge("mains pressure", "bar", 3, 6, 0.2),
        _amount("turbidity", "NTU", 0.2, 4), _amount("chlorine residual", "mg/L", 0.3, 1.2),
        _gauge("acidity", "pH", 6.9, 7.9, 0.1), _share("reservoir level", 45, 85),
        _amount("pump power", "kW", 15, 400), _count("leak reports", 0.1, 8),
    )),
    Domain("weather", "Observations from a weather station.", "station", ("10min", "h", "D", "W", "M"), (
        _gauge("air temperature", "°C", 0, 27, 4.5), _gauge("dew point", "°C", -3, 17, 3.5),
        _gauge("air pressure", "hPa", 1004, 1022, 6), _share("relative humidity", 45, 82),
        _amount("gust speed", "km/h", 12, 50), _share("cloud cover", 30, 70), _amount("visibility", "km", 8, 30),
        _count("lightning strikes", 0.1, 30),
    ), weekly=False),
    Domain("air quality", "Readings of an urban air quality monitor.", "monitor", ("15min", "h", "D", "W"), (
        _amount("fine particles", "µg/m³", 6, 80), _amount("coarse dust", "µg/m³", 14, 120),
        _amount("nitrogen dioxide", "ppb", 8, 50), _amount("ozone", "ppb", 18, 60),
        _amount("carbon monoxide", "ppm", 0.2, 2), _gauge("street noise", "dB", 50, 70, 3),
        _count("odour complaints", 0.1, 6),
    )),
    Domain("river", "Records of a river gauging station.", "gauge", ("15min", "h", "D", "M", "Y"), (
        _amount("discharge", "m³/s", 2, 2500), _price("water depth", "m", 0.6, 7),
        _gauge("water temperature", "°C", 9, 19, 2), _gauge("dissolved oxygen", "mg/L", 7.5, 11, 0.6),
        _amount("suspended sediment", "mg/L", 8, 400), _price("conductivity", "µS/cm", 150, 900),
        _count("salmon counted", 0.5, 300),
    ), weekly=False),
    Domain("retail", "Trading figures of a supermarket.", "store", _TRADE, (
        _amount("revenue", "EUR", 900, 400_000), _price("basket value", "EUR", 14, 70),
        _amount("fresh produce sold", "kg", 40, 6000), _amount("food waste", "kg", 4, 300),
        _share("gross margin", 18, 40), _count("customers", 60, 30_000), _count("umbrellas sold", 0.1, 25),
        _count("refunds", 0.4, 90),
    )),
    Domain("online shop", "Analytics of an online shop.", "region", _TRADE, (
        _amount("advertising spend", "USD", 80, 50_000), _amount("sales", "USD", 1000, 900_000),
        _share("conversion rate", 1.5, 6), _share("bounce rate", 30, 60), _price("visit duration", "s", 60, 400),
        _count("page views", 500, 800_000), _count("orders", 4, 8000), _count("newsletter sign-ups", 0.5, 300),
    )),
    Domain("warehouse", "Operations of a distribution warehouse.", "depot", _TRADE, (
        _amount("freight shipped", "tonnes", 8, 3000), _price("picking time", "min", 4, 30),
        _amount("diesel used", "litres", 150, 20_000), _share("shelf occupancy", 55, 85),
        _share("punctual deliveries", 78, 94), _count("parcels dispatched", 100, 90_000),
        _count("spare parts ordered", 0.1, 6), _count("damaged pallets", 0.1, 9),
    )),
    Domain("road traffic", "Detectors on a motorway.", "junction", ("5min", "15min", "h", "D"), (
        _amount("traffic flow", "vehicles/h", 300, 5500), _gauge("average speed", "km/h", 70, 105, 6),
        _share("lane occupancy", 5, 25), _price("travel time", "min", 5, 45), _amount("queue length", "m", 30, 900),
        _count("lorries", 5, 1200), _count("collisions", 0.05, 2),
    )),
    Domain("public transport", "Figures of a city's transport operator.", "line", ("30min", "h", "D", "W", "M"), (
        _amount("fare income", "GBP", 700, 600_000), _amount("average delay", "min", 1, 9),
        _share("seat occupancy", 25, 70), _amount("distance operated", "km", 300, 90_000),
        _count("passengers", 150, 400_000), _count("bicycle hires", 4, 9000), _count("cancelled trips", 0.2, 40),
    )),
    Domain("factory", "Sensors on a production line.", "machine", ("s", "10s", "min", "10min", "h"), (
        _gauge("bearing temperature", "°C", 45, 85, 2.5), _amount("spindle vibration", "mm/s", 0.7, 8),
        _amount("motor current", "A", 6, 160), _gauge("hydraulic pressure", "bar", 110, 210, 5),
        _amount("torque", "Nm", 25, 700), _amount("coolant flow", "L/min", 6, 90), _share("yield", 80, 94),
        _count("rejected parts", 0.1, 15),
    )),
    Domain("chemical plant", "Process data from a chemical plant.", "reactor", ("10s", "min", "5min", "h"), (
        _gauge("jacket temperature", "°C", 90, 320, 4), _gauge("vessel pressure", "kPa", 250, 2800, 18),
        _amount("feed rate", "kg/h", 200, 12_000), _amount("steam consumption", "t/h", 1.5, 40),
        _share("valve opening", 30, 70), _amount("viscosity", "mPa·s", 3, 400), _share("tank level", 35, 70),
        _count("alarms raised", 0.1, 5),
    ), weekly=False),
    Domain("hospital", "Activity of a general hospital.", "ward", _TRADE, (
        _share("bed occupancy", 62, 88), _amount("waiting time", "min", 20, 240),
        _amount("oxygen consumption", "m³", 30, 2500), _amount("pharmacy costs", "GBP", 900, 250_000),
        _count("emergency admissions", 3, 2500), _count("influenza cases", 0.4, 600),
        _count("ambulance arrivals", 1, 900), _count("blood transfusions", 0.3, 80),
    )),
    Domain("patient monitor", "Vital signs from a bedside monitor.", "bed", ("s", "10s", "min", "5min", "h"), (
        _gauge("heart rate", "bpm", 62, 98, 5), _gauge("systolic pressure", "mmHg", 108, 145, 6),
        _gauge("breathing rate", "breaths/min", 14, 20, 1.3), _gauge("body temperature", "°C", 36.5, 37.6, 0.2),
        _gauge("blood glucose", "mg/dL", 100, 160, 10), _count("ectopic beats", 0.1, 5),
    ), weekly=False),
    Domain("call centre", "Workload of a customer support centre.", "team", ("15min", "30min", "h", "D", "W"), (
        _price("handling time", "s", 150, 700), _amount("time on hold", "s", 20, 300),
        _share("abandonment rate", 3, 15), _share("agent utilisation", 55, 82), _share("satisfaction", 68, 90),
        _count("incoming calls", 8, 12_000), _count("escalated tickets", 0.3, 70),
    )),
    Domain("market", "Figures from financial markets.", "exchange", ("h", "B", "W", "M"), (
        _price("share price", "USD", 6, 700), _price("stock index", "points", 900, 30_000),
        _price("copper price", "USD/t", 4000, 10_000), _amount("turnover", "million USD", 3, 4000),
        _gauge("bond yield", "%", 2, 6, 0.25), _price("implied volatility", "points", 12, 35),
        _count("block trades", 1, 400),
    ), weekly=False),
    Domain("economy", "Official statistics of a regional economy.", "province", ("M", "Q", "Y"), (
        _price("industrial production", "index", 70, 140), _amount("exports", "million EUR", 150, 90_000),
        _share("unemployment rate", 3.5, 13), _gauge("inflation", "%", 0, 5, 1.1),
        _gauge("trade balance", "million EUR", -900, 900, 350), _price("average rent", "EUR", 450, 1800),
        _count("building permits", 40, 20_000), _count("bankruptcies", 4, 1500),
    )),
    Domain("tourism", "Bookings and takings of a seaside resort.", "hotel", ("D", "W", "M", "Q"), (
        _share("room occupancy", 40, 78), _price("nightly rate", "EUR", 60, 320),
        _amount("restaurant takings", "EUR", 1200, 200_000), _price("length of stay", "nights", 2, 8),
        _amount("laundry", "kg", 90, 9000), _count("guest arrivals", 15, 60_000), _count("cancellations", 0.5, 250),
    )),
    Domain("farm", "Records of an agricultural cooperative.", "farm", ("D", *_BOOKS), (
        _amount("milk collected", "litres", 900, 300_000), _amount("feed consumed", "tonnes", 2, 800),
        _price("wheat price", "EUR/t", 140, 330), _share("soil moisture", 18, 40),
        _amount("irrigation", "m³", 80, 20_000), _count("eggs laid", 300, 90_000), _count("calves born", 0.2, 60),
    ), weekly=False),
    Domain("company", "Management accounts of a software company.", "division", _BOOKS, (
        _price("subscription income", "thousand USD", 40, 60_000), _price("payroll", "thousand USD", 30, 20_000),
        _gauge("operating cash flow", "thousand USD", -200, 900, 220), _share("churn rate", 1, 7),
        _amount("hosting costs", "USD", 2000, 700_000), _count("new subscribers", 12, 40_000),
        _count("resignations", 0.3, 30),
    )),
)
# fmt: on
