typedef struct { float angle; } Heading;
struct Vec { int other, meaning; };

volatile Heading heading;
volatile struct Vec clash;

void Steer(void *context) {  /* Steer */
    heading.angle = context ? clash.other : 0;
}
