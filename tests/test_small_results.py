"""Results and messages at the edges of the primitives."""

import math

import pytest
import sennit as sn
import sennit.numpy as snp
from sennit import extend


def test_derivatives_of_different_shapes_are_not_added():
    ir = sn.loads(
        "sennit 1\nprogram(a=%1: any, b=%2: any) {\n"
        "    %3: any = join(%1, %2) with about=any\n    return %3\n}\n"
    )
    assert ir.call(snp.ones((2, 3)), snp.ones((2, 3))).tolist() == [[2.0] * 3] * 2
    with pytest.raises(ValueError, match="cannot be added"):
        ir.call(snp.ones((2, 3)), snp.ones((3, 2)))


@pytest.mark.parametrize("factors", [[-0.0], [-1.0, 0.0], [0.0, -2.0, -3.0], [-0.0, 2.0]])
def test_a_product_keeps_the_sign_of_zero(factors):
    assert repr(float(snp.prod(snp.asarray(factors)))) == repr(math.prod(factors))


def test_extract_has_a_limit_on_memory():
    assert sn.extract("ab" * 1000 + "!", "(?:a|b)*(!)") == "!"
    with pytest.raises(ValueError, match="extract: the pattern takes too long.*heap limit"):
        sn.extract("ab" * 1_000_000 + "!", "(?:a|b)*(!)")
    with pytest.raises(ValueError, match="has a mistake at 2"):
        sn.extract("a", "a(")


def test_no_article_has_to_suit_a_name():
    with pytest.raises(TypeError, match="a value of class object cannot be traced"):
        sn.trace(lambda x: x)(object())

    prim = extend.Prim("worded_twice")
    extend.impl_rules.set(prim, lambda x: x)
    with pytest.raises(AssertionError, match="already has its impl rule"):
        extend.impl_rules.set(prim, lambda x: x)
