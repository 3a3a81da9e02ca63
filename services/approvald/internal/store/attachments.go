package store

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// AttachmentPiece is a stretch of the sanitized text of an attachment that is longer than its preview.
type AttachmentPiece struct {
	ApprovalID string
	// Index is the attachment's position. Offset and Next count bytes, and Next is zero on the last piece.
	Index, Offset, Next int
	Text                string
}

var attachmentColumns = columnsOf(func(p *AttachmentPiece) []column {
	return []column{{"approval_id", &p.ApprovalID}, {"attachment", &p.Index}, {"start_byte", &p.Offset}, {"next_byte", &p.Next}, {"shown_text", &p.Text}}
})

// InsertAttachmentPiece stores a piece, which is deleted with its approval.
func InsertAttachmentPiece(tx *ledger.Tx, piece *AttachmentPiece) error {
	_, err := tx.Exec(attachmentColumns.insert("operator_approval_attachments"), attachmentColumns.values(piece)...)
	return err
}

// AttachmentPieceAt returns nil if no piece starts at offset.
func AttachmentPieceAt(q ledger.Querier, approvalID string, index, offset int) (*AttachmentPiece, error) {
	return attachmentColumns.one(q, attachmentColumns.from("operator_approval_attachments")+`WHERE approval_id = ?1 AND attachment = ?2 AND start_byte = ?3`,
		approvalID, index, offset)
}
