// The globals of the basics area.
