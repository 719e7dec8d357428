/* Confidence intervals for a mean score, and for the difference between two programs. */
#include "eval/statistics.h"
#include <math.h>

/* The 97.5% quantile of the normal distribution, which leaves 2.5% on each side of an interval. */
static const double Z = 1.959964;

/* The same quantile of Student's t distribution, with one and with two degrees of freedom. */
static const double T_WITH_ONE_DEGREE = 12.706;
static const double T_WITH_TWO_DEGREES = 4.303;

enum { PERCENT = 100 };

/* Returns that quantile for any degrees of freedom. From three on it uses the Cornish-Fisher
 * expansion in powers of 1/degrees (Abramowitz and Stegun, 26.7.5), which is poor below that. */
static double t_quantile(double degrees) {
    if (degrees < 2)
        return T_WITH_ONE_DEGREE;
    if (degrees < 3)
        return T_WITH_TWO_DEGREES;

    double z2 = Z * Z;
    double first = (z2 + 1) / (4 * degrees);
    double second = ((5 * z2 + 16) * z2 + 3) / (96 * degrees * degrees);
    double third = (((3 * z2 + 19) * z2 + 17) * z2 - 15) / (384 * degrees * degrees * degrees);
    return Z * (1 + first + second + third);
}

/* ---- One program ---- */

double mean_score(outcome_list rows) {
    if (rows.count == 0)
        return 0;
    double sum = 0;
    for (size_t i = 0; i < rows.count; i++)
        sum += rows.items[i].score;
    return sum / (double)rows.count;
}

bool scores_are_fractions(outcome_list rows) {
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].score < 0 || rows.items[i].score > 1)
            return false;
    }
    return true;
}

static bool scores_are_binary(outcome_list rows) {
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].score != 0 && rows.items[i].score != 1)
            return false;
    }
    return true;
}

static double sum_of_squared_deviations(outcome_list rows, double mean) {
    double sum = 0;
    for (size_t i = 0; i < rows.count; i++) {
        double deviation = rows.items[i].score - mean;
        sum += deviation * deviation;
    }
    return sum;
}

static confidence_interval interval_around(double centre, double half_width) {
    return (confidence_interval){.low = centre - half_width, .high = centre + half_width};
}

/* Wilson's score interval for a proportion p. For scores of 0 and 1, `squares` is n p (1 - p). */
static confidence_interval wilson_interval(double n, double p, double squares) {
    double centre = (n * p + Z * Z / 2) / (n + Z * Z);
    double half_width = Z * sqrt(squares + Z * Z / 4) / (n + Z * Z);
    return interval_around(centre, half_width);
}

/* Student's t interval for a mean. One row says nothing of the spread, and so gives no bounds. */
static confidence_interval student_interval(double n, double mean, double squares) {
    if (n <= 1)
        return interval_around(mean, INFINITY);
    double standard_error = sqrt(squares / (n - 1) / n);
    return interval_around(mean, t_quantile(n - 1) * standard_error);
}

confidence_interval score_interval(outcome_list rows) {
    double n = (double)rows.count;
    double mean = mean_score(rows);
    double squares = sum_of_squared_deviations(rows, mean);

    confidence_interval interval;
    if (scores_are_binary(rows))
        interval = wilson_interval(n, mean, squares);
    else
        interval = student_interval(n, mean, squares);

    if (scores_are_fractions(rows)) {
        interval.low = fmax(interval.low, 0);
        interval.high = fmin(interval.high, 1);
    }
    return interval;
}

/* ---- Two programs ---- */

/* Bonett and Price's adjusted Wald interval for paired proportions, with Student's quantile. It
 * adds one imagined win and one imagined loss, so that a few rows that all went one way prove
 * nothing. To serve for any scores, each of the two is as large as the largest real difference. */
paired_comparison compare_scores(outcome_list rows, outcome_list baseline) {
    enum { IMAGINED_ROWS = 2 };
    paired_comparison comparison = {0};
    double sum = 0;
    double squares = 0;
    double largest = 0;
    for (size_t i = 0; i < rows.count && i < baseline.count; i++) {
        double gain = rows.items[i].score - baseline.items[i].score;
        sum += gain;
        squares += gain * gain;
        largest = fmax(largest, fabs(gain));
        if (gain > 0)
            comparison.wins++;
        if (gain < 0)
            comparison.losses++;
    }
    /* Where no row differs, the range of the scores is all that tells how much one could. */
    if (largest == 0 && scores_are_fractions(rows))
        largest = 1;

    double n = (double)rows.count + IMAGINED_ROWS;
    double centre = sum / n;
    double deviations = squares + IMAGINED_ROWS * largest * largest - sum * sum / n;
    double half_width = t_quantile(n - 1) * sqrt(deviations) / n;

    /* The imagined rows pull the centre towards 0, so the interval may need to be stretched to hold
     * the real difference. */
    comparison.difference = sum / fmax(1, (double)rows.count);
    comparison.interval.low = fmin(comparison.difference, centre - half_width);
    comparison.interval.high = fmax(comparison.difference, centre + half_width);
    comparison.within_noise = fabs(centre) <= half_width;
    return comparison;
}

sn_value *comparison_record(const paired_comparison *comparison) {
    // clang-format off
    return sn_build("{s:f, s:(ff), s:i, s:i, s:b}",
                    "difference", comparison->difference,
                    "interval", comparison->interval.low, comparison->interval.high,
                    "wins", (int64_t)comparison->wins,
                    "losses", (int64_t)comparison->losses,
                    "within_noise", comparison->within_noise);
    // clang-format on
}

/* ---- In words ---- */

void write_score(buffer *out, double score, bool as_percentage) {
    if (as_percentage)
        buffer_printf(out, "%.1f%%", PERCENT * score);
    else
        buffer_printf(out, "%.4g", score);
}

void write_comparison(buffer *out, const paired_comparison *comparison, bool as_percentage) {
    double difference = comparison->difference;
    confidence_interval interval = comparison->interval;
    if (as_percentage)
        buffer_printf(out, "%+.1f points (95%% interval %+.1f to %+.1f)", PERCENT * difference,
                      PERCENT * interval.low, PERCENT * interval.high);
    else
        buffer_printf(out, "%+.4g (95%% interval %+.4g to %+.4g)", difference, interval.low,
                      interval.high);

    buffer_printf(out, ": better on %zu row%s, worse on %zu. ", comparison->wins,
                  plural_ending(comparison->wins), comparison->losses);
    if (comparison->within_noise)
        buffer_string(out, "That is within noise.");
    else
        buffer_string(out, "That is more than noise.");
}
