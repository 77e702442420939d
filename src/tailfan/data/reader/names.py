"""What column names mean, in English, Spanish, Portuguese, French, German, Polish and Chinese.

Names are compared without case, accents, spaces or punctuation. Within a field, `|` starts a weaker rank, which is
used only when no stronger one is present. Longer names, such as "Precio de apertura", are known by their words. The
tables also hold the short codes of research databases, and Investing.com's headings in some other languages.
"""

import re
import unicodedata
from functools import lru_cache

# The garbled Polish names are what Windows-1250 decodes to, since it cannot be told from the encodings that are read.
_NAMES = {
    "date": """date datetime dates tradedate tradingdate tradingday exchangedate pricedate businessdate date1 traddt
        observationdate asofdate effectivedate navdate dateandtime datetimeutc ds fecha fechahora data datahora
        datapregao datadopregao datum handelstag dateheure seance 日期 交易日期 交易日 净值日期 日期时间
        tradedt trddt dtyyyymmdd refdate indexdate tarih tanggal дата 日付 日付け 날짜
        | timestamp opentime starttime timeperiod gmttime localtime dt day dia jour tag dlycaldt datadate 交易时间
        tradetime timeopen timekey windowstart tsevent
        | unix unixtime unixtimestamp epoch ts period month week closetime timeclose""",
    "time": "time exchangetime hora heure zeit uhrzeit czas godzina 时间 時間",
    "symbol": """symbol ticker tickers symbols tickersymbol tckrsymb tscode uniqueid stockcode ric tic sym simbolo
        symbole codneg nemotecnico stkcd securitiescode sinfowindcode orderbookid 股票代码 证券代码 代码 股票代碼
        | code codigo instrument security stock share asset pair ativo papel scrip sccode secid walor valor
        scripcode securitycode tradingcode stockid 指数代码
        | isin wkn permno itemid
        | name company companyname stockname indexname nombre nome nom nazwa 名称 股票名称 证券名称""",
    "series": "series sctysrs",
    "unit": "currency ccy moneda moeda devise wahrung waehrung waluta 币种",
    "open": """open opening openprice openingprice priceopen pxopen opnpric apertura abertura ouverture ouv ouvr abrir
        premier eroffnung eroffn eroeffnung eroffnungskurs eroffnungspreis erster start otwarcie kursotwarcia
        开盘 开盘价 今开 開市 開盤 開盤價 openp opnprc prcod preabe ac\u0131l\u0131s pembukaan oppen откр 始値 시가
        openprc | adjopen adjustedopen""",
    "high": """high highprice pricehigh pxhigh hghpric dayhigh highest max maximum maximo maxima alto alta haut plushaut
        eleve hoch hochst hochster hochstkurs tageshoch najwyzszy najwyszy najwy縮zy maks kursmaksymalny
        最高 最高价 最高價 高 high1 askhi hiprc prchd premax massimo hoog yuksek tertinggi hogst макс 高値 고가
        | adjhigh adjustedhigh""",
    "low": """low lowprice pricelow pxlow lwpric daylow lowest min minimum minimo minima bajo baixo baixa bas plusbas
        faible tief tiefst tiefster tiefstkurs tagestief najnizszy najniszy najni縮zy kursminimalny
        最低 最低价 最低價 低 low1 bidlo loprc prcld premin laag dusuk terendah lagst мин 安値 저가
        | adjlow adjustedlow""",
    "close": """close closing closeprice closingprice priceclose closelast pxclose clspric officialclose cierre cerrar
        preciodecierre preciocierre fechamento fechar precodefechamento precofechamento cloture clot fermeture fermer
        coursdecloture schluss schlusskurs schlusspreis zamkniecie kurszamkniecia 收盘 收盘价 收市 收盤 收盤價
        zamkni阠ie kurszamkni阠ia closep clsprc prccd preult chiusura 終値 종가
        | last lastprice lasttrade lasttradedprice pxlast trdprc1 ltp price prices settle settlement nav ultimo precio
        preco cotacao cotizacion dernier cours prix zuletzt letzter kurs preis ostatnio cena 最新价 价格 单位净值
        latest prc nominalprice ultimonegocio valeurliquidative laatste simdi terakhir senaste цена""",
    "adj_close": """adjclose adjustedclose closeadj closeadjusted adjusted adjcloseprice adjustedcloseprice adjprice
        adjustedprice adjustedclosingprice cierreajustado fechamentoajustado clotureajustee coursdeclotureajuste
        cierreajus adjschluss bereinigterschlusskurs 复权收盘价 后复权收盘价 前复权收盘价""",
    "prev_close": """prevclose previousclose preclose priorclose prevcloseprice prvsclsgpric previouscls cierreanterior
        fechamentoanterior vortag 前收盘 前收盘价 昨收 昨收价 昨收盘 昨收盘价""",
    # Beside a count of shares, a "volume" is the money traded.
    "volume": """stuecke stucke stuck stuckzahl stuckumsatz stuckumsatz1 umsatzinstuck quantidade cantidad quantite
        titulos titres nombredetitres
        | volume vol pxvolume totalvolume sharevolume volumetraded sharestraded ttltrdqnty
        tottrdqty ttltradgvol totaltradedquantity noofshares noofshrs numberofshares volumen wolumen wol 成交量 交易量
        总手 成交股数 成交股數 acvoluns cshtrd dnshrtrd quatot turnovervol volumefrom hac объем 出来高 거래량
        | quantity qty realvolume | tickvol tickvolume adjvolume adjustedvolume""",
    "split": "split splits stocksplits stocksplit splitratio splitcoefficient splitfactor",
    "dividend": "dividend dividends dividendamount exdividend divcash dividendo dividendos dividende dywidenda",
    "turnover": """turnover turnoverlacs totalturnover tottrdval ttltrfval tradedvalue valuetraded quoteassetvolume
        quotevolume umsatz obrot efectivo capitaux 成交额 成交金额 成交金額 | amount 金额""",
    "trades": """trades nooftrades numberoftrades tradecount totaltrades numtrades transactions ttlnboftxsexctd
        negocios 成交笔数""",
    # Could be the close when nothing better is there, but never one symbol among several.
    "quote": """value y obsvalue indexvalue indexlevel rate level index bid ask mid vwap average avg pxbid pxask pxmid
        wert valeur wartosc buy sell""",
    "other": """change chg pctchg pctchange pchange changepercent percentchange net netchange var variation variacion
        variacao zmiana return returns logreturn logreturns openint openinterest spread id no row unnamed0 indexlevel0
        per ignore marketcap decimals sno srno slno serialno year quarter weekday 涨跌幅 涨幅 涨跌额 振幅 换手率""",
}
# Words that a longer name may add to one of those. The second kind go only around a price.
_PADDING = """de del do da le la of the daily day dly 24h eod ch trade traded trading total tot stock share
    negociado negociada negociados negociadas gehandelte echanges"""
_PRICE_WORDS = "price px prc precio preco cours kurs index value val"
_LETTERS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume", "t": "date"}
_WEAK = 9
_LOOSE = 0.5

Meaning = tuple[str, float]

PRICES = ("open", "high", "low", "close", "adj_close", "prev_close")
VALUES = (*PRICES, "volume", "split", "dividend", "turnover", "trades")
_CODES = (
    "USD EUR GBP GBX GBp ZAR ZAc ZAC INR CNY RMB HKD JPY CHF CAD AUD NZD BRL MXN PLN SEK NOK DKK KRW SGD TRY ARS CLP "
    "COP IDR ILS RUB TWD USDT KES NGN EGP AED THB MYR VND PKR BDT CZK HUF"
)
_SIGNS = "US$ R$ C$ A$ HK$ S$ NZ$ $ € £ ¥ ₹ ₩ ₺ ₽ R Rs. Rs zł kr 元 c p"
CURRENCIES = (*_CODES.split(), *_SIGNS.split())


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


_MEANINGS = {
    fold(name): (field, rank)
    for field, ranks in _NAMES.items()
    for rank, names in enumerate(ranks.split("|"))
    for name in names.split()
}


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    """The field that a column name stands for ("" if unknown), and its rank: the lower, the surer."""
    return found if (found := _listed(name))[0] else _by_words(name)


def is_loose(rank: float) -> bool:
    """Whether a rank is that of a name known only by some of its words."""
    return rank % 1 == _LOOSE or rank >= _WEAK


def _by_words(name: str) -> Meaning:
    """The meaning of a name without its padding, or of the Chinese half of a name in two languages."""
    bare = re.sub(r"[(\[][^()\[\]]*[)\]]", " ", unicodedata.normalize("NFKC", name[:80]))
    if re.fullmatch(r"[A-Z]+\.[A-Z]{2}|[A-Z]{2}[._ ][A-Z][a-z]+", bare):  # BAS.DE is a symbol, and DE.Close holds one
        return "", 0
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\b[dl]['\u2019]|^S_DQ_", " ", bare)
    words = [fold(word) for word in re.findall(r"[^\W_]+", spaced) if word not in _CODES.split()]
    words = [word for word in words if word not in _PADDING.split()]
    core = [word for word in words if word not in _PRICE_WORDS.split()]
    chinese = re.findall(r"[\u4e00-\u9fff]+", bare)
    for parts, fields in ((chinese, _NAMES), (words, _NAMES), (core, PRICES)):
        field, rank = _MEANINGS.get("".join(parts), ("", 0))
        if field in fields and not (field == "symbol" and rank):  # "Valor total" is no symbol
            return field, rank + _LOOSE
    return "", 0


@lru_cache(maxsize=4096)
def _listed(name: str) -> Meaning:
    name = unicodedata.normalize("NFKC", name).strip()
    if "%" in name:
        return "other", 0
    # Without numbering, brackets, the mark of a repeated name in pandas, or the help text on Yahoo's page.
    bare = re.sub(
        r"^\d[a-z]?\. |[(\[][^()\[\]]*[)\]]|(?<=[a-z])\.\d$|(?<=Close)\s*(Adjusted c|C)lose price .*", "", name
    )
    words = re.split(r"[\s_]+", bare.strip())
    if words[-1] in CURRENCIES or words[-1].upper() in ("USD", "EUR", "GBP", "ZAR", "UTC"):
        words = words[:-2] if words[-2:-1] == ["in"] else words[:-1]
    if found := _MEANINGS.get(fold(name)) or _MEANINGS.get(fold(bare)):
        return found
    if found := _MEANINGS.get(fold("".join(words))):
        return found[0], found[1] + (found[0] == "volume") * _WEAK
    if len(words) == 2 and words[0].casefold() == "volume" and words[1].upper() not in ("MA", "SMA", "EMA"):
        return "volume", _WEAK
    return "", 0


def meanings(names: list[str]) -> list[Meaning]:
    """The meaning of each name in a header, where single letters count only as a set."""
    keys = [fold(name) for name in names] if len(names) < 15 else []
    if set("ohlc") <= set(keys):
        return [(_LETTERS[key], 0) if key in _LETTERS else meaning(name) for key, name in zip(keys, names, strict=True)]
    return [meaning(name) for name in names]


def split_name(name: str) -> tuple[str, str] | None:
    """The symbol and the field's name in a joined name: `AAPL.Close`, `Close_AAPL` or `('Close', 'AAPL')`."""
    if pair := re.fullmatch(r"\('(.*)', '(.*)'\)", name):
        cuts = [(pair[1], pair[2])]
    else:
        cuts = [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer(r"[\s_.:|-]+", name[:80])]
    found = [
        (symbol, field)
        for left, right in cuts
        for symbol, field in ((left, right), (right, left))
        if _listed(field)[0] in VALUES and _listed(field)[1] < _WEAK
        if symbol and _listed(symbol)[0] not in ("quote", "close")
    ]
    # In `Low_OPEN`, the capitals are the symbol.
    return max(found, key=lambda pair: (pair[0].isupper() and not pair[1].isupper(), len(pair[1])), default=None)


def stated_unit(name: str) -> str | None:
    """The currency in a name such as `Close (ZAc)`."""
    return next((word for word in re.split(r"[\s_()\[\]]+", name)[1:] if word in CURRENCIES), None)
