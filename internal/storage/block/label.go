package block

// AppendLabelColumns appends the columns of a row's labels: the fields that are not in the record's text.
// A label's value is the row's last cell there. It reports false for a row with no template, whose source gave no labels.
func (f *Frame) AppendLabelColumns(columns []int, row uint32) (_ []int, hasTemplate bool) {
	templates := f.block.Templates()
	if templates < 0 {
		return columns, false
	}
	first, end := f.Outline(templates).Cells(row)
	members := walk{frame: f, row: row}.template()
	for i := range members {
		if m := &members[i]; m.role == Field && m.spelling == Hidden && m.column >= 0 {
			columns = append(columns, m.column)
		}
	}
	return columns, first < end
}
