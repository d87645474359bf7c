package ticket

import "slices"

// FindWinningCells returns the indexes of cells with which the ticket shows p,
// given the balls of d, or nil if it does not show p.
func (t Ticket) FindWinningCells(p Pattern, d Draw) []int {
	if p.NumbersInRow > 0 {
		for row := range rows90 {
			marked := t.selectCells(func(cell int) bool { return cell/columns90 == row && t[cell] != 0 && d[t[cell]] != 0 })
			if len(marked) >= p.NumbersInRow {
				return marked[:p.NumbersInRow]
			}
		}
		return nil
	}
	if t.WinsOn(p, d) == 0 {
		return nil
	}
	index := slices.IndexFunc(p.Masks, func(m Mask) bool { return t.WinsOn(Pattern{Masks: []Mask{m}}, d) != 0 })
	return t.selectCells(func(cell int) bool { return index < 0 || p.Masks[index]>>cell&1 == 1 })
}

func (t Ticket) selectCells(isSelected func(cell int) bool) (cells []int) {
	for cell := range t {
		if isSelected(cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}
