package settings

// MaxAttachmentBytes is the most content that the attachments of one request may have together.
const MaxAttachmentBytes = 8 << 20
