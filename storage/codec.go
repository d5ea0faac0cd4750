package storage

// Records are stored and backed up as MessagePack under the short names in
// their msg tags. Those names are part of the stored format: add new ones, and
// never rename or reuse one.

//go:generate go tool msgp -io=false -tests=false -file . -o codec_gen.go
//msgp:timezone utc
//msgp:newtime
//msgp:ignore Arrival Bells Change Claim Claimed Counts Fate Filter Lease NoteChange Query Range Receipt Standing Table
