"""What column names mean, in English, Spanish, Portuguese, French, German, Polish and Chinese.

Names are compared without case, accents, spaces or punctuation. Within a field, `|` starts a weaker rank, which is
used only when no stronger one is present.
"""

import re
import unicodedata
from functools import lru_cache

_NAMES = {
    "date": """date datetime dates tradedate tradingdate tradingday exchangedate pricedate businessdate date1 traddt
        observationdate asofdate effectivedate navdate dateandtime datetimeutc ds fecha fechahora data datahora
        datapregao datadopregao datum handelstag dateheure seance 日期 交易日期 交易日 净值日期 日期时间
        | timestamp opentime starttime timeperiod gmttime localtime dt day dia jour tag dlycaldt datadate 交易时间
        | unix unixtime unixtimestamp epoch ts period month week closetime""",
    "time": "time hora heure zeit uhrzeit czas godzina 时间 時間",
    "symbol": """symbol ticker tickers symbols tickersymbol tckrsymb tscode uniqueid stockcode ric tic sym simbolo
        symbole codneg 股票代码 证券代码 代码 股票代碼
        | code codigo instrument security stock share asset pair ativo papel scrip sccode secid walor valor
        | isin wkn permno itemid | name company nombre nome nom nazwa 名称 股票名称 证券名称""",
    "series": "series sctysrs",
    "unit": "currency ccy moneda moeda devise wahrung waehrung waluta 币种",
    "open": """open opening openprice openingprice priceopen pxopen opnpric apertura abertura ouverture ouv ouvr abrir
        premier eroffnung eroffn eroeffnung eroffnungskurs erster start otwarcie kursotwarcia
        开盘 开盘价 今开 開市 開盤 開盤價""",
    "high": """high highprice pricehigh pxhigh hghpric dayhigh highest max maximum maximo maxima alto haut plushaut
        eleve hoch hochst hochstkurs tageshoch najwyzszy najwyszy maks kursmaksymalny 最高 最高价 最高價 高""",
    "low": """low lowprice pricelow pxlow lwpric daylow lowest min minimum minimo minima bajo bas plusbas faible
        tief tiefst tiefstkurs tagestief najnizszy najniszy kursminimalny 最低 最低价 最低價 低""",
    "close": """close closing closeprice closingprice priceclose closelast pxclose clspric officialclose cierre cerrar
        preciodecierre preciocierre fechamento fechar precodefechamento precofechamento cloture clot fermeture fermer
        coursdecloture schluss schlusskurs zamkniecie kurszamkniecia 收盘 收盘价 收市 收盤 收盤價
        | last lastprice lasttrade lasttradedprice pxlast trdprc1 ltp price prices settle settlement nav ultimo precio
        preco cotacao cotizacion dernier cours prix zuletzt letzter kurs preis ostatnio cena 最新价 价格 单位净值""",
    "adj_close": """adjclose adjustedclose closeadj closeadjusted adjusted adjcloseprice adjustedcloseprice adjprice
        adjustedprice adjustedclosingprice cierreajustado fechamentoajustado clotureajustee coursdeclotureajuste
        cierreajus adjschluss bereinigterschlusskurs 复权收盘价 后复权收盘价 前复权收盘价""",
    "prev_close": """prevclose previousclose preclose priorclose prevcloseprice prvsclsgpric cierreanterior
        fechamentoanterior vortag 前收盘 前收盘价 昨收 昨收价 昨收盘""",
    "volume": """stuecke stucke stuck | volume vol pxvolume totalvolume sharevolume volumetraded sharestraded ttltrdqnty
        tottrdqty ttltradgvol totaltradedquantity noofshares noofshrs numberofshares volumen wolumen wol 成交量 交易量
        总手 成交股数 成交股數 | quantity qty quantidade quantite titulos realvolume | tickvol tickvolume""",
    "split": "split splits stocksplits stocksplit splitratio splitcoefficient splitfactor",
    "dividend": "dividend dividends dividendamount exdividend divcash dividendo dividendos dividende dywidenda",
    "turnover": """turnover turnoverlacs totalturnover tottrdval ttltrfval tradedvalue valuetraded quoteassetvolume
        quotevolume umsatz obrot efectivo capitaux 成交额 成交金额 成交金額 | amount 金额""",
    "trades": """trades nooftrades numberoftrades tradecount totaltrades numtrades transactions ttlnboftxsexctd
        negocios 成交笔数""",
    # Could be the close when nothing better is there, but never one symbol among several.
    "quote": "value y rate level index bid ask mid vwap average avg pxbid pxask pxmid wert valeur wartosc buy sell",
    "other": """change chg pctchg pctchange pchange changepercent percentchange net var variation variacion variacao
        zmiana return returns logreturn openint openinterest spread id no row unnamed0 indexlevel0 per ignore
        marketcap 涨跌幅 涨幅 涨跌额 振幅 换手率""",
}
_MEANINGS = {
    name: (field, rank)
    for field, ranks in _NAMES.items()
    for rank, names in enumerate(ranks.split("|"))
    for name in names.split()
}
_LETTERS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume", "t": "date"}
_WEAK = 9

PRICES = ("open", "high", "low", "close", "adj_close", "prev_close")
VALUES = (*PRICES, "volume", "split", "dividend", "turnover", "trades")
_CODES = (
    "USD EUR GBP GBX GBp ZAR ZAc ZAC INR CNY RMB HKD JPY CHF CAD AUD NZD BRL MXN PLN SEK NOK DKK KRW SGD TRY ARS CLP "
    "COP IDR ILS RUB TWD USDT"
)
_SIGNS = "US$ R$ C$ A$ HK$ S$ NZ$ $ € £ ¥ ₹ ₩ ₺ ₽ R Rs. Rs zł kr 元 c p"
CURRENCIES = (*_CODES.split(), *_SIGNS.split())


def fold(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


@lru_cache(maxsize=4096)
def meaning(name: str) -> tuple[str, int]:
    """The field that a column name stands for ("" if unknown), and its rank: the lower, the surer."""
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


def meanings(names: list[str]) -> list[tuple[str, int]]:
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
        if meaning(field)[0] in VALUES and symbol and meaning(symbol)[0] not in ("quote", "close")
    ]
    return max(found, key=lambda pair: len(pair[1]), default=None)


def stated_unit(name: str) -> str | None:
    """The currency in a name such as `Close (ZAc)`."""
    return next((word for word in re.split(r"[\s_()\[\]]+", name)[1:] if word in CURRENCIES), None)
