import dxilkit
from tests.support.tables import rows

TEXT = """
define i32 @f(i32 %n, { i32, float } %pair) {
entry:
  %low = icmp ult i32 %n, -2
  br i1 %low, label %pick, label %done
pick:
  %half = extractvalue { i32, float } %pair, 1
  %sum = fadd float %half, 2.5
  switch i32 %n, label %done [ i32 7, label %pick ]
done:
  %result = phi i32 [ 1, %entry ], [ %n, %pick ]
  ret i32 %result
}
"""


def test_the_operands_are_enough_to_compute_from():
    operands = dxilkit.parse(TEXT).operands

    def of(instruction, *columns):
        return rows(operands[operands["instruction"] == instruction], *columns)

    assert of(0, "predicate", "number") == [("ult", None), ("ult", -2)]
    assert of(1, "target_block", "else_block") == [(1, 2)]
    assert of(2, "indices") == [((1,),)]
    assert of(3, "number") == [(None,), (2.5,)]
    assert of(4, "number", "target_block", "else_block") == [(None, None, 2), (7, 1, None)]
    assert of(5, "number", "incoming_block") == [(1, 0), (None, 1)]
