/* Running a program over a data set. Include <sennit.h>, not this file. */
