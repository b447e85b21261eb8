package core

// Page is embedded in the input of a list that is ordered by id.
type Page struct {
	Limit  *int `json:"limit" range:"1,200" doc:"The most rows to return. Default 50."`
	Cursor ID   `json:"cursor" doc:"next_cursor from the previous page."`
}

// Size is how many rows the page holds.
func (p Page) Size() int { return ValueOr(p.Limit, 50) }

// Fetch is how many rows to ask for: one more tells whether a page follows.
func (p Page) Fetch() int { return p.Size() + 1 }

// Before is the id that a newest-first page starts below.
func (p Page) Before() ID {
	if p.Cursor.IsZero() {
		return LastID
	}
	return p.Cursor
}

// Next is embedded in the result of a list that is ordered by id.
type Next struct {
	NextCursor ID `json:"next_cursor" doc:"Pass as cursor for the next page; null on the last."`
}

// Cut trims rows fetched for a page to its size, and says where the next starts.
func Cut[T any](p Page, rows []T, id func(T) ID) ([]T, Next) {
	if len(rows) <= p.Size() {
		return rows, Next{}
	}
	rows = rows[:p.Size()]
	return rows, Next{id(rows[len(rows)-1])}
}
