"""Reads the numbers of a failed comparison: finite or not, the dtype, and how far off."""

import math
import re
from dataclasses import dataclass

from drci.model import Text

NUMBER = r"[-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|inf|nan)"
DTYPES = {
    "fp8": r"float8|fp8|e4m3|e5m2",
    "bf16": r"bfloat16|bf16",
    "fp16": r"(?<!b)float16|fp16|(?<![a-z])half(?![a-z])",
    "fp32": r"float32|fp32",
    "fp64": r"float64|fp64",
}
NOT_FINITE = re.compile(
    r"(?:[Aa]bsolute difference[a-z ]*|[Mm]ax(?:imum)?[ _](?:abs[ _])?diff\w*|\(diff|gradient diff"
    r"|greatest difference was|but got|Obtained|AssertionError|with|vs\.?)[:= ] ?-?(?:nan|inf)\b"
    r"|(?:nan|inf) location mismatch|\bis -?(?:nan|inf), which exceeds"
    r"|\bassert (?:tensor\()?-?(?:nan|inf)\b"
    r"|evaluates to -?(?:nan|inf)"
    r"|(?:numerical|analytical):tensor\(.*\b(?:nan|inf)\b|Expected -?(?:nan|inf) but got"
)
MISSES = (
    rf"bsolute difference: (?P<by>{NUMBER}).*\(up to (?P<limit>{NUMBER}) allowed\)",
    rf"elative difference: (?P<by>{NUMBER}).*\(up to (?P<limit>{NUMBER}) allowed\)",
    rf"(?P<by>{NUMBER}) not less than (?:or equal to )?(?P<limit>{NUMBER})",
    rf"gradient diff (?P<by>{NUMBER}) over limit (?P<limit>{NUMBER})",
    rf"(?s:atol=(?P<limit>{NUMBER}).*Max absolute difference[a-z ]*: (?P<by>{NUMBER}))",
    rf"(?s:rtol=(?P<limit>{NUMBER}).*Max relative difference[a-z ]*: (?P<by>{NUMBER}))",
    rf"(?s:is (?P<by>{NUMBER}), which exceeds .*?(?P<limit>{NUMBER}))",
)
SMALL_MISS = 10
"""In multiples of the limit."""
SHARE = re.compile(r"Mismatched elements: (\d{1,18}) / ([1-9]\d{0,17})")
RANGES = {
    "fp16": Text("fp16 ends at 65,504.", "fp16 的上限是 65,504。"),
    "fp8": Text(
        "fp8 ends at 448 (e4m3) or 57,344 (e5m2).", "fp8 的上限是 448（e4m3）或 57,344（e5m2）。"
    ),
    "bf16": Text(
        "bf16 has the range of fp32, so suspect a division by zero before a large value.",
        "bf16 的范围与 fp32 相同，因此应先怀疑除以零，而不是数值过大。",
    ),
}
FP8_ADVICE = Text(
    "Check the scale: a zero, stale or non-finite amax, and a cast that does not clamp.",
    "请检查缩放因子：amax 是否为零、过期或非有限值，类型转换前是否做了截断。",
)
NEAR_MISS = Text(
    "The miss is small: check the order of summation, TF32 and the seed before the tolerance.",
    "偏差很小：先检查求和顺序、TF32 和随机种子，再考虑调整容差。",
)
FAR_MISS = Text(
    "Rounding seldom explains so large a miss: check scaling, indexing and what each rank holds.",
    "舍入误差很少造成这么大的偏差：请检查缩放、索引以及各 rank 持有的数据。",
)


@dataclass(frozen=True)
class Reading:
    finite: bool
    dtype: str | None
    of_gradient: bool
    times_the_limit: float | None
    share: tuple[int, int] | None

    def title(self, overflow: bool) -> Text | None:
        if not self.dtype:
            return None
        if overflow:
            return Text(f"{self.dtype} overflow", f"{self.dtype} 溢出")
        if self.of_gradient:
            return Text(f"{self.dtype} gradient check failed", f"{self.dtype} 梯度检查未通过")
        return Text(f"{self.dtype} values outside tolerance", f"{self.dtype} 数值超出容差")

    def facts(self, overflow: bool) -> list[Text]:
        facts = [RANGES[self.dtype]] if overflow and self.dtype in RANGES else []
        if self.times_the_limit and not overflow:
            times = (
                f"{self.times_the_limit:{',.0f' if 100 <= self.times_the_limit < 1e6 else '.2g'}}"
            )
            facts.append(
                Text(f"The error is {times} times the limit.", f"误差是容差的 {times} 倍。")
            )
        if self.share:
            wrong, total = self.share
            percent = f"{100 * wrong / total:.3g}%"
            facts.append(
                Text(
                    f"{wrong:,} of {total:,} elements differ ({percent}).",
                    f"{total:,} 个元素中有 {wrong:,} 个不一致（{percent}）。",
                )
            )
        return facts

    def advice(self, overflow: bool) -> Text | None:
        if self.dtype == "fp8":
            return FP8_ADVICE
        if overflow or not (self.times_the_limit or self.dtype):
            return None
        if self._is_far:
            return FAR_MISS
        if self.dtype in ("fp16", "bf16"):
            return Text(
                f"Look for accumulation in {self.dtype}: do sums and norms in fp32, then cast.",
                f"请排查是否在 {self.dtype} 中累加：求和与范数应先用 fp32 计算，再转换类型。",
            )
        return NEAR_MISS if 0 < (self.times_the_limit or 0) <= SMALL_MISS else None

    @property
    def _is_far(self) -> bool:
        """Sums in 16 bits do drift by hundreds of times a tight limit, and wider ones do not."""
        times = self.times_the_limit or 0
        if self.dtype in ("fp16", "bf16"):
            return times > 100 * SMALL_MISS
        mostly_wrong = self.share is not None and 2 * self.share[0] > self.share[1]
        return times > SMALL_MISS * (1 if mostly_wrong else 10)


def read_numbers(message: str, context: str) -> Reading:
    """`message` is the comparison's own text; the dtype may be only in `context`."""
    share = SHARE.search(message)
    return Reading(
        finite=not NOT_FINITE.search(message),
        dtype=_dtype(message) or _dtype(context),
        of_gradient=bool(re.search("Gradient Check|Gradcheck|Jacobian", message)),
        times_the_limit=_times_the_limit(message),
        share=(int(share[1]), int(share[2])) if share else None,
    )


def _dtype(text: str) -> str | None:
    """The narrowest that is named, since that is where precision is lost."""
    return next((name for name, words in DTYPES.items() if re.search(words, text, re.I)), None)


def _times_the_limit(message: str) -> float | None:
    """An element fails only when it is past both limits, so the smaller ratio is the fair one."""
    found = (match for pattern in MISSES if (match := re.search(pattern, message)))
    ratios = [float(m["by"]) / float(m["limit"]) for m in found if float(m["limit"]) > 0]
    return min((ratio for ratio in ratios if 1 < ratio < math.inf), default=None)
