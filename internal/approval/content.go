package approval

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// content is the part of a proposal that holds texts and values.
type content struct {
	Effect effect `json:"effect"`
	Review
}

func (s *Service) writeContent(ctx context.Context, tx *db.Queries, id int64, kept content, comment string) error {
	encoded, errContent := tx.SealJSON(ctx, encryption.ProposalContent.Of(id), kept)
	comment, errComment := tx.SealText(ctx, encryption.ProposalComment.Of(id), comment)
	err := cmp.Or(errContent, errComment)
	if err == nil {
		err = tx.ProposalSetContent(ctx, db.ProposalSetContentParams{ID: id, Content: encoded, Comment: comment})
	}
	if err != nil {
		return fmt.Errorf("store the content of proposal %d: %w", id, err)
	}
	return nil
}

func (s *Service) readContent(ctx context.Context, queries *db.Queries, id int64) (kept content, err error) {
	encoded, err := queries.ProposalGetContent(ctx, id)
	if err == nil {
		err = queries.Keys().UnsealJSON(encryption.ProposalContent.Of(id), encoded, &kept)
	}
	if err != nil {
		return content{}, fmt.Errorf("read the content of proposal %d: %w", id, err)
	}
	return kept, nil
}
