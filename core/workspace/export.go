package workspace

import (
	"context"
	"fmt"
	"io"

	"postmq/core"
)

// Export declares export_workspace.
func (w *Workspace) Export() core.Op[core.None, Export] {
	return core.Op[core.None, Export]{
		Spec: core.Spec{
			Name:    "export_workspace",
			Summary: "Download all of the workspace's records as JSON Lines, without any secret.",
			Access:  core.Access{Role: core.Owner, StepUp: true},
		},
		Run: func(ctx context.Context, call *core.Call, _ core.None) (Export, error) {
			tables, err := exportedTables(ctx, w.core.DB)
			if err != nil {
				return Export{}, err
			}
			return Export{w.core, call, tables}, call.Transact(ctx, func(tx *core.Tx) error {
				return tx.Audit(ctx, "workspace.exported", call.Workspace.Subject(), nil)
			})
		},
	}
}

// Export is an export that has been allowed and audited.
type Export struct {
	core   *core.Core
	call   *core.Call
	tables []table
}

// A batch ends at whichever of these comes first.
const (
	batchRows  = 2000
	batchBytes = 1 << 20
)

// Send writes one line for each record, and then a line that counts them. It reads
// a batch and gives its connection back before writing, so a slow reader holds none.
func (e Export) Send(ctx context.Context, out io.Writer) error {
	records := 0
	for _, t := range e.tables {
		var after []any
		for limit, more := 16, true; more; {
			b, err := e.read(ctx, t, after, limit)
			if err == nil {
				// After the read, so that a purge cannot pass for the end of the records.
				err = e.stillAllowed(ctx)
			}
			if err == nil {
				_, err = out.Write(b.lines)
			}
			if err != nil {
				return fmt.Errorf("export %s: %w", t.name, err)
			}
			records += b.rows
			// Following the size of the rows wastes little when a batch fills before its limit.
			after, more, limit = b.lastKey, b.rows == limit || len(b.lines) >= batchBytes, min(2*b.rows, batchRows)
		}
	}
	_, err := fmt.Fprintf(out, `{"type":"end","record":{"records":%d,"started_at":"%s"}}`+"\n", records, core.At(e.call.Now))
	return err
}

func (e Export) stillAllowed(ctx context.Context) error {
	var allowed bool
	err := e.core.DB.GetContext(ctx, &allowed, `
		SELECT EXISTS (SELECT FROM memberships JOIN workspaces USING (workspace_id)
		               WHERE workspace_id = $1 AND user_id = $2 AND role = 'owner' AND deleted_at IS NULL AND frozen_at IS NULL)`,
		e.call.Workspace.ID, e.call.Person.ID)
	if err == nil && !allowed {
		return core.Forbidden.Errorf("You can no longer export this workspace.")
	}
	return err
}

type batch struct {
	lines   []byte
	rows    int
	lastKey []any
}

func (e Export) read(ctx context.Context, t table, after []any, limit int) (b batch, err error) {
	rows, err := e.core.DB.QueryContext(ctx, t.query(after == nil), append([]any{e.call.Workspace.ID, limit}, after...)...)
	if err != nil {
		return b, err
	}
	defer func() { _ = rows.Close() }() // Err reports what went wrong.

	var cells []any
	for _, c := range t.columns {
		cells = append(cells, c.cell())
	}
	for range t.key {
		cells = append(cells, new(string))
	}
	for len(b.lines) < batchBytes && rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return b, err
		}
		if b.lines, err = t.appendLine(b.lines, cells); err != nil {
			return b, err
		}
		b.rows++
	}
	b.lastKey = cells[len(t.columns):]
	return b, rows.Err()
}

// cell returns where to scan the column's expression.
func (c column) cell() any {
	switch c.Type {
	case "uuid":
		return new(core.ID)
	case "timestamptz":
		return new(core.Time)
	}
	return new([]byte)
}

func (t table) appendLine(lines []byte, cells []any) ([]byte, error) {
	lines = append(lines, `{"type":"`+t.name+`","record":{`...)
	for i, c := range t.columns {
		cell := cells[i]
		if text, isJSON := cell.(*[]byte); isJSON {
			if cell = core.JSON(*text); len(*text) == 0 {
				cell = nil
			}
		}
		value, err := core.Marshal(cell)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		lines = append(append(append(lines, `"`+c.Name+`":`...), value...), ',')
	}
	return append(lines[:len(lines)-1], "}}\n"...), nil
}
