package pgn

// MaxFileBytes is the largest file that is read, in bytes.
const MaxFileBytes = 16 << 20

// MaxGames is the most games that a file may hold.
const MaxGames = 10_000

const maxTokenBytes = 255 // bytes with no space between them, outside tags and comments

const lineWidth = 79 // of export format
