"""Writes random functions in the Python that `sennit.program` converts, and a model to run them."""

import json
import random
import zlib

import sennit as sn
from support import MODEL

SCHEMA = {
    "name": sn.Optional(str),
    "size": sn.Int(),
    "share": sn.Float(),
    "flag": sn.Bool(),
    "tags": sn.List(str),
}
WORDS = ["", "a", "B c", " d ", "é,f", "12", "ab"]
ROWS = [("", 0, []), ("ab", 2, ["a", "ab"]), (" Dé f,g", 5, ["12", "", "a"]), ("7", -1, ["B c"])]


class Overloaded(Exception):
    pass


class Rejected(ValueError):
    pass


class Complaint(LookupError):
    pass


def reply(request):
    """Answers by the prompt alone. A prompt that starts with "?" may fail."""
    prompt = "|".join(message["content"] for message in request["messages"])
    draw = random.Random(zlib.crc32(prompt.encode()))
    if prompt.startswith("?") and draw.random() < 0.45:
        raise draw.choice([Overloaded, Rejected])(f"no {len(prompt)}")
    if "response_format" not in request:
        return draw.choice(WORDS[1:]) + str(draw.randrange(10))
    answer = {
        "name": draw.choice([None, None, "", "ab", "Zed"]),
        "size": draw.randrange(-1, 4),
        "share": draw.choice([0.0, 0.25, 2.5]),
        "flag": draw.random() < 0.5,
        "tags": draw.choices(WORDS, k=draw.randrange(4)),
    }
    return json.dumps(answer)


def ask(prompt):
    return sn.lm_call(prompt, model=MODEL)


def read(prompt):
    return sn.lm_call("Read " + prompt, model=MODEL, schema=SCHEMA)


GLOBALS = {
    "sn": sn,
    "ask": ask,
    "read": read,
    "MODEL": MODEL,
    "Overloaded": Overloaded,
    "Rejected": Rejected,
    "Complaint": Complaint,
    "TABLE": {"a": "first", "ab": "second", "12": "third"},
}

# In a form, <T> stands for a text, <I> an int, <F> a float, <B> a bool, <L> a list of texts, <O> a
# text or None, <M> any of those, and <C> a condition. <t> and the like are variables. An expression
# after <for> or <fn> may use `x`, which is a text.
LEAVES = {
    "T": ["<t>", "<t>", "<t>", *map(repr, WORDS), "d['text']"],
    "I": ["<i>", "<i>", "0", "1", "2", "-1", "d['count']"],
    "F": ["<f>", "0.5"],
    "B": ["<b>", "True", "False"],
    "L": ["<l>[:]", "list(<l>)", "[]", "['a', 'b']"],
    "O": ["<o>", "<o>", "None"],
    "M": ["<m>", "<o>", "<t>", "<i>"],
    "C": ["<t>", "<i>", "<l>", "<o>", "<b>", "<m>"],
}
FORMS = {
    "T": [
        "ask(<T>[:20])", "ask(<T>[:20])", "(<T> + <T>)[:30]",
        "f'''{<t>!r}:{<m>}{{{<i>:03d}'''[:30]",
        "f'{<f>:.1f}{<l>}{<o>}'[:30]", "'{}/{k}'.format(<M>, k=<T>)[:30]", "str(<M>)[:30]",
        "('%s=%d' % (<T>, <I>))[:30]", "(<T> if <C> else <T>)", "(<O> or <T>)", "(<T> and <T>)",
        "(<T> if o0 is None else o0.upper())", "','.join(<L>)[:30]", "<T>.strip()", "<T>.lower()",
        "<T>.title()", "<T>.lstrip()", "<T>.rstrip('c ')", "<T>.replace('a', <T>)[:30]",
        "<T>[<I>:<I>]", "<T>[::-1]", "<T>.partition(',')[2]", "<T>.removeprefix(<T>)",
        "TABLE.get(<T>, <T>)", "['p', 'q'][<I> % 2]", "max(<L>, default=<T>)", "min(<T>, <T>)",
        "max(<L>, key=len, default='')", "next((<fn> for x in <L> if <for>), <T>)",
        "(lambda x: <fn>)(<T>)", "<helper>", "(<T> * (<I> % 3))[:30]",
    ],
    "I": [
        "len(<T>)", "len(<L>)", "read(<T>)['size']", "(<I> + <I>) % 7", "(<I> - <I>) % 5",
        "<I> // 2", "abs(<I>)", "max(<I>, <I>)", "sum(len(<fn>) for x in <L>) % 9", "int(<B>)",
        "round(<F>)", "int(<F>)", "<T>.find(<T>)", "<T>.count(<T>)", "(<I> if <C> else <I>)",
        "<L>.count(<T>)", "(<I> or <I>)",
    ],
    "F": ["read(<T>)['share']", "<I> / 4", "float(<I>)", "round(<F> / 3, 2)", "min(<F>, <F>)"],
    "B": [
        "(<T> == <T>)", "(<T> < <T>)", "(<I> <= <I> < <I>)", "(<F> > <I>)", "(not <C>)",
        "bool(<C>)", "(<T> in <L>)", "(<T> not in <T>)", "(<T> in TABLE)", "(<O> is None)",
        "(<O> is not None)", "(<M> == <M>)", "(<L> == <L>)", "any(<for> for x in <L>)",
        "all(<for> for x in <L>)", "isinstance(<M>, str)", "<T>.startswith(<T>)", "<T>.isdigit()",
        "read(<T>)['flag']", "(<B> and <B>)", "(<B> or <B>)",
    ],
    "L": [
        "read(<T>)['tags']", "<T>.split()[:3]", "<T>.split(',', 1)", "[<T>, <T>]",
        "(<L> + <L>)[:3]", "[<fn> for x in <L>]", "[<fn> for x in <L> if <for>]", "sorted(<L>)",
        "sorted(<L>, key=lambda x: len(<fn>), reverse=<B>)", "(<L> if <C> else <L>)",
        "[x + y for x, y in zip(<L>, <L>)]", "[f'{n}{x}' for n, x in enumerate(<L>, 1)]",
        "[y for x in <L> for y in x.split()][:3]", "list(reversed(<L>))", "[*<L>, <T>][-3:]",
    ],
    "O": ["read(<T>)['name']", "(<T> if <C> else None)", "TABLE.get(<T>)", "<T>", "(<O> and <O>)"],
    "M": ["<T>", "<I>", "<F>", "<B>", "<O>", "(<M> or <M>)", "(<M> if <C> else <M>)"],
    "C": [
        "<B>", "<B>", "<B>", "<M>", "<L>", "(<C> and <C>)", "(<C> or <C>)", "(not <C>)",
        "(o0 is not None and len(o0) > 1)", "(not o1 or o1[:1] == 'Z')",
    ],
}  # fmt: skip

# These may raise. Most of them stand in a `try`.
RISKS = [
    "<t> = ask('?' + <T>)", "<t> = ask('?' + <T>)", "ask('?' + <T>)", "<i> = int(<T>) % 9",
    "<t> = <L>[<I>]", "<t> = TABLE[<T>]", "<i> = 6 // <I>", "<t> = <T>[<I>]", "<t> = <o>.lower()",
    "<l> = [ask('?' + x) for x in <L>]", "assert <C>, <T>", "<t>, <t> = <L>", "<t> = <l>.pop()",
]  # fmt: skip
SIMPLE = [
    "<t> = <T>", "<t> = <T>", "<i> = <I>", "<f> = <F>", "<b> = <B>", "<l> = <L>", "<o> = <O>",
    "<m> = <M>", "<i> += 1", "<t>, <i> = <T>, <I>", "<l>.append(<T>)", "out.append(<T>)",
    "out.append(<T>)", "out += <L>", "d['text'] = <T>", "d['count'] += 1", "ask(<T>)",
    "chat.append({'role': 'user', 'content': <T>})", "<l> = <l>", "<l>.insert(<I>, <T>)",
    "<t> = sn.lm_call([*chat[-2:], dict(role='user', content=<T>)], model=MODEL)",
]  # fmt: skip
HANDLED = [
    "Exception", "Overloaded", "ValueError", "(Rejected, ZeroDivisionError)", "LookupError",
    "(AssertionError, AttributeError, KeyError)",
]  # fmt: skip

START = """\
t0, t1, i0, i1, f0, b0 = text, 'a', number, 0, 1.5, number > 1
l0, l1, o0, o1, m0 = list(words), [], read(text)['name'], None, 0
out, chat, d = [], [], {'text': '', 'count': 0}"""
VARIABLES = {
    "t": ["t0", "t1"],
    "i": ["i0", "i1"],
    "f": ["f0"],
    "b": ["b0"],
    "l": ["l0", "l1"],
    "o": ["o0", "o1"],
    "m": ["m0"],
}
SUMMARY = "f'{t0}|{t1}|{i0}|{i1}|{f0}|{b0}|{l0}|{l1}|{o0!r}|{o1!r}|{m0!r}|{d}|{out}|{chat}'"


def indented(lines):
    return ["    " + line for line in lines]


class Writer:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.has_x = False
        self.helper = None
        self.result = "<T>"
        self.loops = 0

    def fill(self, form, depth=2):
        """Returns a form with something random in place of each <...>."""
        before, bracket, rest = form.partition("<")
        name, closing, after = rest.partition(">")
        if not bracket:
            return form
        if not closing or not name.isalpha():
            return before + bracket + self.fill(rest, depth)
        return before + self.part(name, depth) + self.fill(after, depth)

    def part(self, name, depth):
        if name in VARIABLES:
            return self.draw.choice(VARIABLES[name])
        if name == "helper":
            return self.fill(self.helper or "<T>", depth - 1)
        if name in ("fn", "for"):
            had_x, self.has_x = self.has_x, True
            text = self.part("T" if name == "fn" else "C", depth)
            self.has_x = had_x
            return text
        is_leaf = depth <= 0 or self.draw.random() < 0.3
        if is_leaf and self.has_x and name in "TC" and self.draw.random() < 0.7:
            return "x"
        text = self.fill(self.draw.choice((LEAVES if is_leaf else FORMS)[name]), depth - 1)
        return text if text.isidentifier() else f"({text})"

    def block(self, depth, in_loop, risk=0.03):
        count = self.draw.randint(1, 3)
        return indented(
            [line for _ in range(count) for line in self.statement(depth, in_loop, risk)]
        )

    def statement(self, depth, in_loop, risk):
        if self.draw.random() < risk:
            return [self.fill(self.draw.choice(RISKS), 1)]
        if self.draw.random() < 0.17:
            return self.jump(in_loop, risk)
        if depth == 0 or self.draw.random() < 0.45:
            return [self.fill(self.draw.choice(SIMPLE))]
        kinds = [self.branch, self.branch, self.for_loop, self.while_loop, self.attempt, self.match]
        return self.draw.choice(kinds)(depth - 1, in_loop, risk)

    def jump(self, in_loop, risk):
        jumps = [f"return {self.result}"] + ["break", "continue"] * 2 * in_loop
        if self.draw.random() < 3 * risk:
            jumps = ["raise Complaint(<T>)", "raise ValueError"]
        return [self.fill("if <C>:"), "    " + self.fill(self.draw.choice(jumps), 1)]

    def maybe(self, header, *args):
        return [self.fill(header), *self.block(*args)] if self.draw.random() < 0.35 else []

    def branch(self, *args):
        first = [self.fill("if <C>:"), *self.block(*args)]
        return first + self.maybe("elif <C>:", *args) + self.maybe("else:", *args)

    def for_loop(self, depth, in_loop, risk):
        headers = [
            "for <t> in <L>[:3]:", "for <t> in words:", "for <i> in range(<I> % 3):",
            "for <i>, <t> in enumerate(<L>[:3]):", "for <t> in ('a', 'B c'):",
            "for <t> in <T>[:2]:",
        ]  # fmt: skip
        loop = [self.fill(self.draw.choice(headers), 1), *self.block(depth, True, risk)]
        return loop + self.maybe("else:", depth, in_loop, risk)

    def while_loop(self, depth, in_loop, risk):
        self.loops += 1
        steps = f"steps{self.loops}"
        test = self.draw.choice([f"{steps} < 2 and <C>", f"{steps} < <I> % 3", "True"])
        lines = [f"{steps} = 0", self.fill(f"while {test}:", 1), f"    {steps} += 1"]
        if test == "True":
            lines += [f"    if {steps} > 2:", "        break"]
        return lines + self.block(depth, True, risk) + self.maybe("else:", depth, in_loop, risk)

    def attempt(self, depth, in_loop, risk):
        lines = ["try:", *self.block(depth, in_loop, 0.5)]
        for handled in self.draw.sample(HANDLED, self.draw.randint(1, 2)):
            lines.append(f"except {handled} as error:")
            if handled == "Overloaded":
                lines.append("    out.append(str(error))")
            lines += self.block(depth, in_loop, risk)
            if self.draw.random() < 0.1:
                lines.append("    raise")
        lines += self.maybe("else:", depth, in_loop, risk)
        return lines + self.maybe("finally:", 0, in_loop, risk)

    def match(self, *args):
        cases = ["case 'a' | 'ab' | 1:", "case None:", "case str() if <C>:", "case _:"]
        lines = [self.fill("match <M>:")]
        for i in sorted(self.draw.sample(range(len(cases)), 2)):
            lines += indented([self.fill(cases[i], 1), *self.block(*args)])
        return lines

    def function(self, name, depth, result):
        self.result = result
        body = [line for _ in range(2) for line in self.block(depth, False)]
        end = self.fill(f"    return {result}")
        return [f"def {name}(text, number, words):", *indented(START.split("\n")), *body, end]


def random_source(seed):
    """Returns a module that defines `main(text, number, words)`."""
    writer = Writer(seed)
    helper = writer.function("helper", 1, "<T>")
    writer.helper = "helper(<T>, <I>, <L>)"
    main = writer.function("main", 1 + seed % 3, f"{SUMMARY}, <O>, out, chat")
    return "\n".join([*helper, "", *main, ""])


# ---- Functions that give one object several names, and change it ----

ALIASING = [
    "{a} = {b}", "{a} = [text]", "{a} = {b} + ['p']", "{a} = {b}[-1:]", "{a}.append(text)",
    "{a}.append('q')", "{a} += {b}", "{a}, {b} = {b}, {a}", "{a} = {b} if {test} else {a}",
    "{a} = {b} or ['e']", "{a}.clear()", "{a}[:] = {b}", "{a} = {r}['list']", "{r}['list'] = {a}",
    "{r}['list'].append('r')", "{r} = {s}", "{r} = {{'n': 5, 'list': {a}}}", "{r} = dict({s})",
    "{r}['n'] += 1", "{r}['n'] = len({a})", "rows.append({r})", "rows.append(dict({r}, list=[]))",
    "{r} = rows[-1] if rows else {r}", "rows = [{r} for _ in words]", "add = {a}.append",
    "add('s')", "maybe = {a} if {test} else None", "{a} = {a} if maybe is None else maybe",
    "pair = ({a}, {b})", "pair[0].append('t')", "{a} = pair[number % 2]", "grow({a}, {test})",
    "{a} = either({a}, {b}, {test})",
]  # fmt: skip
ALIASING_HEADERS = [
    "if {test}:", "if {test}:", "for _ in words:", "for {r} in list(rows):", "for _ in range(2):",
]  # fmt: skip
ALIASING_START = """\
def grow(items, flag):
    if flag:
        return
    items.append('g')

def either(left, right, flag):
    if flag:
        return left
    return right

def main(text, number, words):
    l0, l1, rows, maybe = [], ['a'], [], None
    r0, r1 = {'n': 0, 'list': []}, {'n': 1, 'list': ['b']}
    add, pair = [].append, ([], [])"""


def random_aliasing_source(seed):
    """Returns a module whose `main` may well be refused, but must never give something else."""
    draw = random.Random(seed)

    def fill(form):
        a, b = draw.choices(["l0", "l1"], k=2)
        r, s = draw.choices(["r0", "r1"], k=2)
        test = draw.choice(["text", "number > 2", "len(l0) % 2", "r0['n']"])
        return form.format(a=a, b=b, r=r, s=s, test=test)

    def block(depth):
        lines = []
        for _ in range(draw.randint(1, 2 + depth)):
            if depth > 0 and draw.random() < 0.4:
                lines += [fill(draw.choice(ALIASING_HEADERS)), *block(depth - 1)]
            else:
                lines.append(fill(draw.choice(ALIASING)))
        return indented(lines)

    shown = draw.sample(["l0", "l1", "r0", "r1", "rows", "maybe", "pair"], draw.randint(1, 7))
    end = f"    return str(({', '.join(shown)},))"
    return "\n".join([ALIASING_START, *block(2), *block(1), end, ""])
