"""Small modules for the tests of graphs and the explorer."""

from tests.support import corpus

HOSTILE = ["<script>alert(1)</script>", '"];', "<img src=x onerror=alert(1)>", "a\\l&amp;\n{b|c}"]


def quoted(name):
    return '"' + "".join(f"\\{ord(each):02X}" if each in '"\\\n' else each for each in name) + '"'


def with_functions(text):
    """A whole pixel shader that also has these functions."""
    return corpus.edited("valid/demo_triangle_ps", ("define void @main() {", f"{text}\ndefine void @main() {{"))


def hostile_names():
    """Each name is that of a function, of one of its blocks, and of a value; the first is a resource's too."""
    functions = [
        f"define i32 @{name}(i32 %x) {{\n  br label %{name}\n{name}:\n"
        f"  %{quoted(each + '.v')} = call i32 @{quoted(HOSTILE[0])}(i32 %x)\n  ret i32 %x\n}}"
        for each in HOSTILE
        for name in [quoted(each)]
    ]
    text = with_functions("\n".join(functions))
    return text.replace(
        'undef, !"", i32 0, i32 1, i32 1, i32 16', f"undef, !{quoted(HOSTILE[2])}, i32 0, i32 1, i32 1, i32 16"
    )


def chain(blocks):
    """Function `f`: a run of blocks, each of which may leave for the last."""
    steps = [f"b{at}:\n  br i1 %c, label %b{at + 1}, label %b{blocks}" for at in range(blocks)]
    return with_functions("define void @f(i1 %c) {\n" + "\n".join(steps) + f"\nb{blocks}:\n  ret void\n}}")


NESTED_LOOPS = with_functions("""
define void @f(i1 %c, i32 %n) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  switch i32 %n, label %done [ i32 1, label %outer
                               i32 2, label %outer ]
done:
  ret void
lost:
  br label %done
}
""")
