// The globals of the codecs area.
