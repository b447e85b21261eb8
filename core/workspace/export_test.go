package workspace

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

// Coverage names the tables that an export reads or leaves out on purpose, and the columns that it reads.
func Coverage(ctx context.Context, db *sqlx.DB) (tables, columns []string, err error) {
	exported, err := exportedTables(ctx, db)
	for _, t := range exported {
		tables = append(tables, t.name)
		for _, c := range t.columns {
			columns = append(columns, t.name+"."+c.Name)
		}
	}
	return slices.Concat(tables, tablesLeftOut), columns, err
}
